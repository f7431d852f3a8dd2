"""Motors that each take a position, a speed, a torque and two gains, as a Unitree's do."""
