"""The HTTP bridge, through which the AstrBot plugin or another program brings any platform's chats."""
