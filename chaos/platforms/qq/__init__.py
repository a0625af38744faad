"""QQ, and AstrBot's other platforms, through the bridge that the AstrBot plugin calls."""
