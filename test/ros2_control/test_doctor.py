"""`eyehand doctor` against the real controller manager."""

ARM = "joint_trajectory_controller"
GRIPPER = "forward_position_controller"
FORWARD = "forward_command_controller/ForwardCommandController"


def findings(arm):
    """Return the text of each finding on the drivers, by its subject."""
    found = {}
    for finding in arm.ask_doctor("hanoi", "--driver", "ros2_control", "--seconds", "1"):
        text = "{level}: {message}. {fix}".format(**finding)
        found[finding["subject"]] = found.get(finding["subject"], "") + text
    return found


def test_it_follows_a_controller_from_missing_to_active(mock_arm):
    with mock_arm(1000) as arm:
        arm.parameters["controller_manager"]["rival.type"] = FORWARD
        arm.parameters["rival"] = {"joints": ["joint_a1"], "interface_name": "position"}
        arm.start()
        arm.spawn("joint_state_broadcaster", GRIPPER, "rival")
        assert "error: /controller_manager has not loaded it" in findings(arm)[f"/{ARM}"]

        arm.spawn(ARM, "--inactive")
        inactive = findings(arm)[f"/{ARM}"]
        assert "error: it is inactive" in inactive
        assert f"--activate {ARM} --deactivate rival" in inactive

        arm.switch(activate=[ARM], deactivate=["rival"])
        found = findings(arm)
        for subject in (ARM, f"{ARM}/joint_trajectory", GRIPPER, f"{GRIPPER}/commands"):
            assert found[f"/{subject}"].startswith("ok"), found
        assert found["/joint_states"].startswith("ok"), found
        assert "warning: mock_components/GenericSystem only echoes" in found["hardware mock"]

        arm.switch(deactivate=[ARM, GRIPPER])
        arm.set_hardware_state("inactive")
        assert "error: it is inactive" in findings(arm)["hardware mock"]


def test_it_finds_a_wrong_type_and_a_wrong_interface(mock_arm):
    with mock_arm() as arm:
        arm.parameters["controller_manager"][f"{ARM}.type"] = FORWARD
        arm.parameters[ARM]["interface_name"] = "position"
        arm.parameters[GRIPPER]["interface_name"] = "velocity"
        arm.start()
        arm.spawn()
        found = findings(arm)

    assert f"error: it is a {FORWARD}" in found[f"/{ARM}"]
    assert "not command finger_left/position, but finger_left/velocity" in found[f"/{GRIPPER}"]
