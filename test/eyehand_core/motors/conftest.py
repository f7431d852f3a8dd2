from dataclasses import replace

import pytest


@pytest.fixture(scope="session")
def soft(humanoid):
    """The built-in humanoid, given motors."""
    motors = {"kp": {"*": 400}, "kd": {"*": 5}}
    return replace(humanoid, sections={**humanoid.sections, "motors": motors})
