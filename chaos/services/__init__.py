"""Clients of outside services. They hold the keys, and run on the host only."""
