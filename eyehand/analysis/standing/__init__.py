"""How a standing robot bore strokes or a push, by its own sensors."""
