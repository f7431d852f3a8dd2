import pytest

from balance_control.biped import Biped


@pytest.fixture(scope="session")
def biped(humanoid):
    return Biped(humanoid)
