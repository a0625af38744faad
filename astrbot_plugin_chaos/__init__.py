"""Chaos's AstrBot plugin. It runs inside AstrBot and imports nothing from Chaos; only `main` imports AstrBot."""
