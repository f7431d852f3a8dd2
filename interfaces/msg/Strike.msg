# The hit that the stroke planner intends, each time it replans, in `world`.

std_msgs/Header header

# Counts the shots of this goal, from 1.
uint32 shot

builtin_interfaces/Time time
geometry_msgs/Point ball
geometry_msgs/Point paddle
geometry_msgs/Vector3 paddle_velocity

# Of the face that meets the ball.
geometry_msgs/Vector3 paddle_normal
bool backhand

geometry_msgs/Point target
