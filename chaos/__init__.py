"""Chaos, a triage bot for a product's Feishu and QQ user groups."""
