"""Why there is no stroke: a reason that code tests, and a detail that people read."""

from enum import StrEnum


class RefusalReason(StrEnum):
    """Each value is the `reason` of a `ShotReport`, which programs and bag analysis compare."""

    LOST_FROM_SIGHT = "lost from sight"
    NOT_IN_FLIGHT = "not in free flight"
    OFF_OUR_COURT = "it will not land on our court"
    TOO_LATE = "too late"
    NO_RETURN = "no return from there clears the net"
    OUT_OF_REACH = "out of reach"
    SPEED_LIMIT = "too fast for the joints"
    POSITION_LIMIT = "beyond a joint's range"
    COLLISION = "too near the body or the table"
    EFFORT_LIMIT = "too hard for the joints"
    BALANCE_LIMIT = "too violent for the balance"
    NO_TOSS = "no toss to hit"
    NOT_ACCEPTED = "the request was not accepted"


class Refusal(str):
    """A reason, and a `detail` that names the joint or the link and the margin.

    As a string it is the reason's value alone, so that like refusals compare equal.
    """

    reason: RefusalReason
    detail: str

    def __new__(cls, reason: RefusalReason, detail: str = "") -> "Refusal":
        refusal = super().__new__(cls, reason)
        refusal.reason = RefusalReason(reason)
        refusal.detail = detail
        return refusal

    @property
    def text(self) -> str:
        """The reason and its detail."""
        return f"{self}: {self.detail}" if self.detail else str(self)
