"""Gazebo as the engine of any plant.

A plant describes its scene once, as a MuJoCo model. Here that model is written as SDF and run by
Gazebo, in a process of its own, and each step's state is copied back for the sensors and referees.
"""
