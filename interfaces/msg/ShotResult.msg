# What was asked of one shot, what the robot set out to play, and what it saw of the ball.

ShotReport report

ShotRequest asked

# The nearest shot that could be made, as last planned. It is `asked` if there was no stroke.
ShotRequest planned

# How that differs from what was asked; empty if it does not.
string shortfall

# Measured from the ball's flight, in m/s and rad/s. NaN unless it was followed for long enough.
float64 pace
float64 topspin
float64 sidespin
