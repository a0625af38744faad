"""Ranking titled texts against a chat message, for known issues and memory alike."""
