# What became of one shot, as the robot itself saw it, in `world`.

uint8 RETURNED = 0  # Hit, and seen to land on the far court.
uint8 OUT = 1       # Hit, and not seen to land there.
uint8 MISSED = 2    # Swung at, and not seen to be hit.
uint8 LET_GO = 3    # Not swung at.

std_msgs/Header header

# Counts the shots of this goal, from 1.
uint32 shot

uint8 outcome
string reason

geometry_msgs/Point target

# NaN unless the ball was hit.
geometry_msgs/Point landing
