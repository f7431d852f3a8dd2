"""Step a humanoid through a practice stroke, and see how near each joint comes to its top speed."""

import eyehand

robot = eyehand.load_robot("humanoid")
fastest = {}


def note_speeds(state):
    """Keep each joint's highest speed, in rad/s."""
    for joint, velocity in zip(state.name, state.velocity, strict=True):
        fastest[joint] = max(fastest.get(joint, 0.0), abs(velocity))


with eyehand.simulate("balance", robot="humanoid", strokes=1) as simulation:
    simulation.listen("joint_states", note_speeds)
    while simulation.time < 8.0:
        simulation.step()
    print(f"falls after {simulation.time} s: {simulation.result()['falls']}")

for joint in sorted(fastest, key=fastest.get, reverse=True)[:5]:
    limit = robot.limits.velocity[robot.joints.index(joint)]
    print(f"{joint}: {fastest[joint]:.1f} of {limit:.1f} rad/s")
