"""Chaos, a triage bot for a product's Feishu, QQ and Telegram user groups."""
