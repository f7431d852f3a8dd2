# The stroke planner's choice among the TrunkPaths, sent on every tick of a goal with footwork.
# The first makes the robot take up its ready stance. Silence counts as NO_BALL.
std_msgs/Header header

# No ball is in play: the legs may go back to the stance.
int16 NO_BALL=-1
# A ball is in play: the trunk goes to the middle of the stance, and no new step begins.
int16 STAY=0

# One of the above, or one of the offered `moves`.
int16 move
