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
