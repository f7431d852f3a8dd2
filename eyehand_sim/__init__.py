"""Simulated plants, sensors and referees: the only code that knows the truth."""
