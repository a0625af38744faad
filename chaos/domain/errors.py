"""The error that an operator is meant to read."""


class ChaosError(Exception):
    """A failure whose message names the cause and, where there is one, the fix. Shown without a traceback."""
