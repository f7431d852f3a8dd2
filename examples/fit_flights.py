"""Fit a ball model to measured flights, and predict with it: `python fit_flights.py TRACKS`.

TRACKS is a bag, or a CSV file with `flight,t,x,y,z`. This needs no ROS.
`eyehand run table-tennis --record BAG` makes such a bag.
"""

import sys

import numpy as np

import eyehand

unseen, *known = eyehand.read_flights(sys.argv[1])
fit = eyehand.fit_ball_model(known)
print(fit)
print(eyehand.flight_spin(unseen, fit.model))

start = unseen[: len(unseen) // 2]
path = eyehand.predict_flight(start, unseen.times[-1] - start.times[-1], fit.model)
error = np.linalg.norm(path.positions[-1] - unseen.positions[-1])
print(f"from half of a new flight, its end is predicted {1e3 * error:.0f} mm off")
