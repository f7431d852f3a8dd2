"""Fast eye-hand robot tasks on ROS 2: table tennis, walking, juggling and the Tower of Hanoi."""
