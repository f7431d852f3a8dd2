# How a humanoid stands, from its feet, IMU and encoders, at the stamp of a joint state.
# The frame lies on the floor midway between the soles: x forward, z against gravity.
std_msgs/Header header

# Empty while every sensor is sound. Otherwise it names the sensor and the cause, and nothing
# below may be used.
string fault

# The floor's force (N) and torque (Nm) on the left and then the right foot, in each sole's frame.
float64[12] wrenches

# The floor's total force, and its torque about the origin.
float64[6] ground

# The centre of mass (m), and the angular momentum about the origin (Nms).
float64[3] centre_of_mass
float64[3] angular_momentum

# The measured joint positions, in the order of the robot's URDF.
float64[] joint_positions

# x, y, z, roll, pitch and yaw of the left sole, the right sole and the root link. The root's angles
# count from its attitude at home.
float64[18] poses

# Where this frame lies in `world`: x, y and yaw.
float64[3] place
