"""Fast eye-hand robot tasks on ROS 2: table tennis, balance, juggling and the Tower of Hanoi."""
