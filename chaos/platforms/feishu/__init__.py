"""Feishu and Lark: events over the long connection, replies and cards over REST."""
