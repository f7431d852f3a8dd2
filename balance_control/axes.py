"""Names for the rows and columns of the arrays that balance control passes around."""

# The rows of a motion. Most have only the first two.
POSITION, VELOCITY, ACCELERATION = range(3)
# The columns of a pose, in m and rad.
X, Y, Z, ROLL, PITCH, YAW = range(6)
XY = slice(X, Z)
XYZ = slice(X, ROLL)
# In a stack of poses, the body's comes after the left and the right sole's.
SOLES = slice(0, 2)
BODY = 2
# The two directions in which a standing robot sways.
FORWARD, SIDEWAYS = range(2)
# The columns of a foot's offset from its planned pose, in m and rad.
OFFSET_HEIGHT, OFFSET_ROLL, OFFSET_PITCH = range(3)
