"""Markdown and reStructuredText, as documentation sites write them."""
