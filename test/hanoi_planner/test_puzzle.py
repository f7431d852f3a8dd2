"""The solver, against breadth-first search."""

from collections import deque

import pytest

from eyehand_sim.hanoi.referee import fewest_moves
from hanoi_planner.puzzle import Move, count_moves, next_move, solve


def neighbours(arrangement):
    for disk, source in enumerate(arrangement):
        for target in "ABC":
            if target != source and not {source, target} & set(arrangement[:disk]):
                yield arrangement[:disk] + target + arrangement[disk + 1 :]


def distances_to(end):
    distances, queue = {end: 0}, deque([end])
    while queue:
        here = queue.popleft()
        for there in neighbours(here):
            if there not in distances:
                distances[there] = distances[here] + 1
                queue.append(there)
    return distances


@pytest.mark.parametrize("goal", "ABC")
@pytest.mark.parametrize("disks", range(1, 8))
def test_every_arrangement_steps_legally_along_a_shortest_path(disks, goal):
    distances = distances_to(goal * disks)
    assert len(distances) == 3**disks
    for arrangement, distance in distances.items():
        assert count_moves(arrangement, goal) == fewest_moves(arrangement, goal) == distance
        move = next_move(arrangement, goal)
        if distance == 0:
            assert move is None
            continue
        after = arrangement[: move.disk] + move.target + arrangement[move.disk + 1 :]
        assert move.source == arrangement[move.disk]
        assert after in neighbours(arrangement)
        assert distances[after] == distance - 1


def test_disks_off_the_board_are_passed_over():
    assert list(solve("A-A", "C")) == [Move(0, "A", "B"), Move(2, "A", "C"), Move(0, "B", "C")]
    assert count_moves("A-A", "C") == 3


def test_a_tower_of_any_height_is_counted_and_begun_at_once():
    assert count_moves("A" * 2000, "C") == 2**2000 - 1
    assert next(solve("A" * 2000, "C")) == Move(0, "A", "B")
