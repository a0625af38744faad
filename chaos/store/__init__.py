"""The versioned SQLite database."""
