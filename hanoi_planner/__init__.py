"""The Tower of Hanoi by camera: puzzle solver, perception, grasps, motion and sequencing."""
