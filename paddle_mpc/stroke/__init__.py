"""Table-tennis strokes: where, when and how to hit a predicted ball."""
