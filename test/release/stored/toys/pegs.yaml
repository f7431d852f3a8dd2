# Disks with holes, on pegs. Metres, from the centre of the board's top face; x points to the camera.
format: 1
kind: pegs
board_size: [0.30, 0.44, 0.015]
places: {A: [0.0, 0.14], B: [0.0, 0.0], C: [0.0, -0.14]}
place_width: 0.012
place_height: 0.105
hole_width: 0.018
disk_thickness: 0.015
disks:  # smallest first; red, green and blue as the camera sees them where white is 255
  - {width: 0.040, colour: [215, 35, 35]}
  - {width: 0.051, colour: [235, 205, 30]}
  - {width: 0.062, colour: [40, 170, 60]}
  - {width: 0.073, colour: [35, 190, 205]}
  - {width: 0.084, colour: [40, 65, 210]}
  - {width: 0.095, colour: [190, 45, 190]}
marker_size: 0.05
markers:  # id: centre. `eyehand template hanoi` prints them
  0: [0.11, 0.18]
  1: [0.11, 0.06]
  2: [0.11, -0.06]
  3: [0.11, -0.18]
  4: [-0.11, 0.08]
  5: [-0.11, -0.08]
