"""Constants of the bag analysis that enumerations and named fields have replaced."""

from eyehand.analysis.shots.causes import Cause
from eyehand.analysis.shots.hindsight import ReportedOutcome

LATE = Cause.LATE.value
MISPREDICTED = Cause.MISPREDICTED.value
NOT_SEEN = Cause.NOT_SEEN.value
OUT_OF_REACH = Cause.OUT_OF_REACH.value
SWAY = Cause.SWAY.value
TRACKING = Cause.TRACKING.value

LET_GO = ReportedOutcome.LET_GO.value
RETURNED = ReportedOutcome.RETURNED.value

# The columns of the array in which the balance section kept its signals.
WRENCHES = slice(0, 12)
TORQUE_Y = [4, 10]
CENTRE = slice(12, 14)
PITCH = 14
ZMP = slice(15, 17)

FORMULA_STARTS = ("=", "+", "-", "@")
