"""From camera frames to the board, its disks and the pose of the camera."""
