# Every ball that is being followed, the best supported first. Empty when there is none.

std_msgs/Header header
BallState[] balls
