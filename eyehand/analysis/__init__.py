"""What went on in a bag: figures, tables and charts, with no ROS."""
