"""The addresses at which a folder of documents is published."""
