"""What Chaos does, one behaviour a file."""
