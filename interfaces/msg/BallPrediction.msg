# Where one ball will fly if nothing but the table touches it.

# The time of the state in `ball`, and of the first sample.
std_msgs/Header header
BallState ball

# Seconds between samples.
float64 step

# Nine values a sample: position, velocity and spin.
float64[] states

# Three values a sample: one standard deviation of x, y and z.
float64[] deviations

# The coming bounces on the table, in order: seconds after the stamp, then two values each for the
# place (x, y) and for one standard deviation of it.
float64[] bounce_times
float64[] bounce_points
float64[] bounce_deviations
