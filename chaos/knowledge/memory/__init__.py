"""What Chaos knows, as Markdown files that people may edit."""
