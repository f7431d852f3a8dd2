"""Finding balls in camera frames."""
