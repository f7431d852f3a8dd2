"""What became of each ball in table tennis, and why, in hindsight."""
