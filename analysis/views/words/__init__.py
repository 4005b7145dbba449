"""The findings in sentences, and the labels that sentences, tables and plots share."""
