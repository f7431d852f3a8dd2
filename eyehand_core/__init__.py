"""What every task shares: robots, the ball, cameras, trajectories, the guard and node helpers."""
