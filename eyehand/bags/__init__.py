"""rosbag2 bags of eyehand's runs."""
