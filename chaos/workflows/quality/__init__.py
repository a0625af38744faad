"""Test Chaos on a set of cases: make them, replay them, and score the replies."""
