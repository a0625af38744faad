"""What Chaos knows: the archive, memory, known issues and the source code."""
