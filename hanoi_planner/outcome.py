"""Why an action of the Hanoi arm ended."""

from enum import IntEnum


class Reason(IntEnum):
    """The codes of ``eyehand_msgs/HanoiCode``."""

    DONE = 0
    CANCELED = 1
    BAD_GOAL = 2
    NOT_CALIBRATED = 3
    NO_IMAGE = 4
    BOARD_HIDDEN = 5
    UNSURE = 6
    ILLEGAL_STACK = 7
    DISK_MISSING = 8
    OUT_OF_REACH = 9
    PATH_BLOCKED = 10
    NOT_FOLLOWING = 11
    GRASP_FAILED = 12
    NO_PROGRESS = 13
    CALIBRATION_FAILED = 14
    UNAVAILABLE = 15
    BUSY = 16


class TaskError(Exception):
    """A step that cannot be done, with a code for programs and a sentence for people."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
