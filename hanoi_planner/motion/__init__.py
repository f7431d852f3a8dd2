"""Kinematics, collision checks, paths and their timing, for any serial arm."""
