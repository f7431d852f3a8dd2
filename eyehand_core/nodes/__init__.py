"""The core's executables: the guard and the nodes around it."""
