# The ball model of Gazebo's table-tennis rig, which `--sim gazebo` gives to the nodes that take a
# `model`. DART's restitution is the same at every speed, and its rubber has no tangential spring.
format: 1
table: {restitution: 0.92, restitution_slope: 0.0, friction: 0.25}
paddle: {restitution: 0.778, restitution_slope: 0.0, friction: 1.0, grip: 0.0}
