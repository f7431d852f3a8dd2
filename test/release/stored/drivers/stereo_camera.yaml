# A stereo pair, named as stereo_image_proc expects one, as the pair `hung`. For table tennis add
# camera:=images pairs:=hung. Not tried on hardware.
format: 1
topics:
  hung/left/image_raw: /stereo/left/image_raw
  hung/left/image_raw/compressed: /stereo/left/image_raw/compressed
  hung/left/camera_info: /stereo/left/camera_info
  hung/right/image_raw: /stereo/right/image_raw
  hung/right/image_raw/compressed: /stereo/right/image_raw/compressed
  hung/right/camera_info: /stereo/right/camera_info
parameters:
  ball_detector: {transport: raw}  # or compressed
simulation: {}
