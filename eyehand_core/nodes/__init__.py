"""The ROS side of the core: the base of every node, message conversions and the guard's node."""
