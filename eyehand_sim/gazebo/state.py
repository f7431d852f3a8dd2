"""A free body's state as Gazebo's server takes and gives it: 13 numbers, in the world's axes."""

POSITION = slice(0, 3)
WXYZ = slice(3, 7)
POSE = slice(0, 7)
VELOCITY = slice(7, 10)
SPIN = slice(10, 13)
TWIST = slice(7, 13)
SIZE = 13
