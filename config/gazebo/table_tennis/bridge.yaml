# Written by `eyehand world`; see docs/gazebo.md.
- ros_topic_name: /clock
  gz_topic_name: /clock
  ros_type_name: rosgraph_msgs/msg/Clock
  gz_type_name: gz.msgs.Clock
  direction: GZ_TO_ROS
- ros_topic_name: /feet/left/wrench
  gz_topic_name: /feet/left/wrench
  ros_type_name: geometry_msgs/msg/WrenchStamped
  gz_type_name: gz.msgs.Wrench
  direction: GZ_TO_ROS
- ros_topic_name: /feet/right/wrench
  gz_topic_name: /feet/right/wrench
  ros_type_name: geometry_msgs/msg/WrenchStamped
  gz_type_name: gz.msgs.Wrench
  direction: GZ_TO_ROS
- ros_topic_name: /imu
  gz_topic_name: /imu
  ros_type_name: sensor_msgs/msg/Imu
  gz_type_name: gz.msgs.IMU
  direction: GZ_TO_ROS
- ros_topic_name: /hung/left/image_raw
  gz_topic_name: /hung/left/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
- ros_topic_name: /hung/left/camera_info
  gz_topic_name: /hung/left/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
- ros_topic_name: /hung/right/image_raw
  gz_topic_name: /hung/right/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
- ros_topic_name: /hung/right/camera_info
  gz_topic_name: /hung/right/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
- ros_topic_name: /head/left/image_raw
  gz_topic_name: /head/left/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
- ros_topic_name: /head/left/camera_info
  gz_topic_name: /head/left/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
- ros_topic_name: /head/right/image_raw
  gz_topic_name: /head/right/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
- ros_topic_name: /head/right/camera_info
  gz_topic_name: /head/right/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
