"""The nodes that see, track and predict the ball."""
