"""Real drivers: their profiles, and a graph connected to them. None of it imports ROS."""
