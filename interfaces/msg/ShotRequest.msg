# A shot, by its place, pace and spin.

# The sender's own number for it, which comes back in the ShotResult.
uint32 id

# Where to land it: x and y in `world`, on the far court.
float64[2] target [0.8, 0.0]

# Its mean speed over the table, in m/s. Zero leaves that to the planner.
float64 pace

# As it leaves the paddle, in rad/s. Backspin is negative topspin, and positive sidespin curves the
# ball to the hitter's left. With both at zero the ball is hit flat, and keeps what spin that gives.
float64 topspin
float64 sidespin

# Toss a ball and serve it, in place of returning one.
bool serve
