"""The nodes that plan strokes and juggle."""
