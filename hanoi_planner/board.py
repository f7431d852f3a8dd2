"""The board as it was last seen."""

from dataclasses import dataclass, replace

from eyehand_core.arrays import Array
from eyehand_core.hanoi.toy import ABSENT, Toy
from eyehand_core.registration import transform_points
from hanoi_planner.puzzle import stack_on, with_disk_on


@dataclass(frozen=True)
class PuzzleBoard:
    """A toy, its 4 x 4 pose, and the arrangement of its disks (see `puzzle`)."""

    toy: Toy
    board_to_world: Array
    arrangement: str

    @property
    def top(self) -> float:
        """The height in the world that a carried disk must clear."""
        return float(self.board_to_world[2, 3]) + self.toy.top

    def foot(self, peg: str) -> Array:
        """Return where a peg or a pad meets the board."""
        return transform_points(self.board_to_world, [*self.toy.places[peg], 0.0])

    def seat(self, peg: str, level: int) -> Array:
        """Return the centre of the underside of a disk that lies on `level` others."""
        return transform_points(self.board_to_world, self.toy.seat(peg, level))

    def free_seat(self, peg: str) -> Array:
        """Return where the next disk put on a peg will lie."""
        return self.seat(peg, len(stack_on(self.arrangement, peg)))

    def without(self, disk: int) -> "PuzzleBoard":
        """Return the board once a disk has been lifted off."""
        return replace(self, arrangement=with_disk_on(self.arrangement, disk, ABSENT))


@dataclass(frozen=True)
class Load:
    """The disk in the gripper, whose underside is `depth` metres below the tool point."""

    disk: int
    depth: float
