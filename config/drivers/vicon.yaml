# A Vicon system's unlabelled markers, through motion_capture_tracking with `type: vicon`.
# Not tried on hardware. That driver gives metres, in a frame that it calls `world`, which is not
# the robot's and so is renamed here.
format: 1
topics:
  markers: /pointCloud
parameters:
  ball_tracker: {markers: point_cloud, marker_frame: mocap}
  juggle_controller: {calibration: {markers: point_cloud, marker_frame: mocap}}
simulation: {markers: point_cloud}
