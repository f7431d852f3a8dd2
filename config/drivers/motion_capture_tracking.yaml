# Unlabelled markers as a PointCloud2, from motion_capture_tracking. Not tried on hardware.
# That driver calls its own frame `world`, which is not the robot's, so it is renamed here.
format: 1
topics:
  markers: /pointCloud
parameters:
  ball_tracker: {markers: point_cloud, marker_frame: mocap}
  juggle_controller: {calibration: {markers: point_cloud, marker_frame: mocap}}
simulation: {markers: point_cloud}
