"""One graph a task, as data: both `eyehand run` and `ros2 launch` start from these."""
