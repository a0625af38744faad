"""The crash campaign: `python -m tests.campaign --seed N --kills K`. docs/crashes.md has the method."""
