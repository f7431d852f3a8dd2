"""From the ball candidates of unsynchronised videos to flights in three dimensions."""
