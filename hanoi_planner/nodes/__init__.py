"""The ROS 2 nodes of the Hanoi arm."""
