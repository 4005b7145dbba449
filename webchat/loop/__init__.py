"""The server has one loop, and every chat waits while it is busy. These are the ways to wait without holding it up."""
