"""Where people talk to Chaos."""
