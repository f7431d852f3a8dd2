"""The simulator's errors from before they were drawn from its conditions."""

from eyehand_sim.conditions import STANDARD

MARKER_LATENCY = max(STANDARD.marker_latency)
MARKER_NOISE = max(STANDARD.marker_noise)
MASS_ERROR = max(STANDARD.link_mass)
