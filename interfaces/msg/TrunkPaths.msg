# The paths along which the legs can carry the trunk from the stamp on. With footwork their owner
# sends one about 25 times a second. It holds the moves' paths only while a TrunkChoice says that a ball
# is in play. If a foot is out of place, it holds the step back too, as the move NO_BALL.
std_msgs/Header header

# Whether the robot has taken up its ready stance.
bool ready

# Each path's number, which a TrunkChoice names, and what it costs the legs. A step costs about 1.
int16[] moves
float64[] costs

# For each path, the seconds after the stamp until both feet are down to stay. No hit comes sooner.
float64[] landings

# The times of each path's samples, in seconds after the stamp.
float64[] times

# By path and then by time, six values: the root link's shift (m) and its turn about its own
# origin (a rotation vector, rad), both from its pose at the stamp and along its level axes then.
float64[] displacements
