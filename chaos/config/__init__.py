"""What the operator controls: home, settings, wording and logs."""
