"""The real forward_command_controller keeps its last force, until the watchdog zeroes it."""

LONGEST_UNGUARDED_S = 0.05


def test_the_force_is_zero_within_50_ms_of_the_guards_death(mock_delta):
    with mock_delta as delta:
        delta.start()
        delta.spawn()
        delta.launch()
        delta.arm()
        killed_at = delta.kill_guard()
        delta.wait(0.5)
        times, forces = delta.forces()

    assert forces[times < killed_at][-1] > 0.5, delta.complaints
    assert forces[-1] == 0
    unguarded = times[forces > 0][-1] - killed_at
    print(f"the force lasted {1e3 * unguarded:.0f} ms")  # noqa: T201 - `pytest -s` shows it.
    assert unguarded < LONGEST_UNGUARDED_S
