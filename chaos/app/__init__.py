"""The one place that wires everything together."""

from chaos.app.parts import App

__all__ = ["App"]
