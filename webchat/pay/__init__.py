"""What workers have earned, and the ledger of what they have been paid."""
