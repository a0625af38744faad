"""Bringing files in: documents into memory, and issues into the issue table."""
