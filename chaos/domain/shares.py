"""How sure a share is that was counted on a sample."""

from math import sqrt

_Z = 1.96


def interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval. Unlike a bootstrap, it stays wide for five right answers out of five."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)
