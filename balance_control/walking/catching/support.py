"""Where on two soles the ZMP can be, and how the feet then share the load.

Points are complex. `reach` is the corner of the rectangle, about a sole's centre, within which its
centre of pressure must stay.
"""

from balance_control.planar import clipped, midway
from balance_control.walking.gait import Footprints

# So many times the share is moved toward the point of the hull that is nearest to the wanted ZMP.
_REFINEMENTS = 4
_ROUNDING_M = 1e-3


def share_load(feet: Footprints, zmp: complex, reach: complex) -> tuple[float, complex]:
    """Return the right foot's share of the load, and either foot's centre of pressure from its own.

    They make `zmp` if the soles can, with the pressure near their centres; or else a ZMP near it.
    """
    left, right = feet
    forward = midway(left, right).forward
    wanted = _in_reaches((zmp - left.point) / forward, reach)
    across = _in_reaches((right.point - left.point) / forward, reach)
    share = _between((wanted / across).real)
    for _ in range(_REFINEMENTS):
        rest = wanted - share * across
        share = _between(share + ((rest - clipped(rest, 1 + 1j)) / across).real)
    least, most = _shares_that_make(wanted, across)
    if least <= most:
        share = min(max(share, least), most)
    rest = zmp - left.point - share * (right.point - left.point)
    return share, forward * clipped(rest / forward, reach)


def beyond(feet: Footprints, point: complex, reach: complex) -> complex:
    """Return how far a point lies outside the ZMPs that both feet can make."""
    left, right = feet
    share, pressure = share_load(feet, point, reach)
    return point - left.point - share * (right.point - left.point) - pressure


def encloses(feet: Footprints, point: complex, reach: complex) -> bool:
    """Return whether both feet can make a ZMP at a point."""
    return abs(beyond(feet, point, reach)) < _ROUNDING_M


def _shares_that_make(wanted: complex, across: complex) -> tuple[float, float]:
    """Return the least and the most share that leave no more of `wanted` than one reach."""
    least = 0.0
    most = 1.0
    for goal, span in ((wanted.real, across.real), (wanted.imag, across.imag)):
        if span:
            low, high = sorted([(goal - 1) / span, (goal + 1) / span])
            least = max(least, low)
            most = min(most, high)
    return least, most


def _in_reaches(point: complex, reach: complex) -> complex:
    return complex(point.real / reach.real, point.imag / reach.imag)


def _between(share: float) -> float:
    return min(max(share, 0.0), 1.0)
