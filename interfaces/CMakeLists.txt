# setup.py runs this; colcon sees only the package above.
cmake_minimum_required(VERSION 3.20)
project(eyehand_msgs C CXX)

include(common.cmake)
generate_interfaces(action_msgs builtin_interfaces geometry_msgs std_msgs trajectory_msgs)
