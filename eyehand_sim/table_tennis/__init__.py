"""The table-tennis plant: the court, the ball on it, launchers, a human player and referees."""
