"""The floor that a humanoid walks on, and the referee of its walk."""
