"""The ROS nodes of balance control."""
