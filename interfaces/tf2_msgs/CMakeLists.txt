# The type of the `tf` topics, for the ROS wheels, which lack it. setup.py builds this only where
# ROS has no tf2_msgs of its own.
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs C CXX)

include(../common.cmake)
generate_interfaces(geometry_msgs)
