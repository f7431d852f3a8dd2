# Unlabelled markers as a PoseArray, as from a lab's own bridge. Not tried on hardware.
# For a driver that gives millimetres, set both marker_scale to 0.001.
format: 1
topics:
  markers: /vicon/unlabeled_markers
parameters:
  ball_tracker: {markers: pose_array, marker_scale: 1.0}
  juggle_controller: {calibration: {markers: pose_array, marker_scale: 1.0}}
simulation: {}
