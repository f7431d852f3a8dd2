"""Simulated cameras: their lenses, noise and faults, as points or as rendered frames."""
