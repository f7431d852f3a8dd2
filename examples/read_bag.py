"""Read a bag's joint states into arrays, with no ROS: `python read_bag.py BAG`.

`eyehand run balance --record BAG` makes such a bag.
"""

import sys

import numpy as np

import eyehand

bag = eyehand.read_bag(sys.argv[1], ["joint_states"])
states = bag["joint_states"]
print(states)

period = np.median(np.diff(states["header.stamp"]))
travel = np.ptp(states["position"], axis=0)
print(f"\n{1 / period:.0f} Hz; the busiest joint moved through {travel.max():.2f} rad")
