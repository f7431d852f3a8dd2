"""The guard arms only on a controller that is active, and stops when the robot does not answer."""

ARM = "joint_trajectory_controller"
OTHERS = ("joint_state_broadcaster", "forward_position_controller")
COMMANDS = f"/{ARM}/joint_trajectory"
TRYING_TIME_S = 2.0


def assert_refused(arm):
    answer = arm.try_to_arm(TRYING_TIME_S)
    assert not answer.success
    assert ARM in answer.message
    assert not arm.armed


def test_only_an_active_controller_lets_the_guard_arm(mock_arm, tmp_path):
    with mock_arm() as arm:
        arm.start()
        arm.spawn(*OTHERS)
        arm.launch(f"record:={tmp_path / 'bag'}")
        arm.wait_until(lambda: arm.node.count_subscribers(COMMANDS) == 1)
        assert_refused(arm)

        kind = "trajectory_msgs/msg/JointTrajectory"
        arm.run("echo", "ros2", "topic", "echo", "--no-daemon", COMMANDS, kind)
        arm.wait_until(lambda: arm.node.count_subscribers(COMMANDS) == 2)
        assert_refused(arm)

        arm.spawn(ARM, "--inactive")
        arm.wait_until(lambda: arm.node.count_subscribers(COMMANDS) == 3)
        assert_refused(arm)

        # Nor does it count that the controller was active a moment ago.
        arm.switch(activate=[ARM])
        arm.wait(TRYING_TIME_S)
        arm.switch(deactivate=[ARM])
        arm.wait(1.0)
        assert_refused(arm)

        arm.switch(activate=[ARM])
        arm.arm()
        assert arm.armed


def test_a_controller_deactivated_in_mid_motion_ends_in_a_named_stop(mock_arm):
    with mock_arm() as arm:
        arm.start()
        arm.spawn()
        arm.launch()
        arm.record()
        arm.arm()
        move = arm.move((0.45, 0.35, 0.2))
        arm.wait_for_speed(0.5)
        arm.complaints.clear()
        arm.switch(deactivate=[ARM])

        assert arm.result_of(move).result.code != 0
        arm.wait(1.5)
        assert not arm.armed
        states = [text for text in arm.complaints if text.startswith("safety_guard: state")]
        assert any(f"{ARM} is not active" in text for text in states), arm.complaints

        # A controller that comes back starts from where the arm is, and must not be pulled away.
        arm.take_output()
        arm.switch(activate=[ARM])
        arm.wait(1.0)
        resumed = arm.take_output().positions[2:]
        assert len(resumed) > 50
        assert abs(resumed - resumed[0]).max() < 1e-6


def test_hardware_that_does_not_follow_ends_in_a_stop_that_names_a_joint(mock_arm):
    with mock_arm(blocked=True) as arm:
        arm.start()
        arm.spawn()
        arm.launch()
        arm.record()
        arm.arm()
        assert arm.result_of(arm.move((0.45, 0.35, 0.2))).result.code != 0
        arm.wait(1.5)

        stops = [text for text in arm.complaints if text.startswith("safety_guard: stop")]
        assert any("joint_a" in text for text in stops), arm.complaints
        assert arm.take_output().ends_at_rest
