# The simulated table-tennis cameras. Each pair is mounted on `parent`: `world`, or a robot link.
# `centre` lies halfway between the two cameras, and both are aimed at `aim`; in metres.
format: 1
pairs:
  hung:
    parent: world
    centre: [-2.3, 0.0, 2.3]
    aim: [-0.55, 0.0, 0.95]
    baseline: 1.10
    field_of_view_deg: 60
    distortion: [-0.17, 0.03, 0.0005, -0.0004, 0.0]
  head:
    parent: head
    centre: [0.10, 0.0, 0.10]
    aim: [100.0, 0.0, 0.10]
    baseline: 0.10
    field_of_view_deg: 60
    distortion: [-0.12, 0.02, -0.0003, 0.0006, 0.0]
