import importlib

import pytest

from eyehand.commands.bench import PARTS


@pytest.mark.parametrize("part", PARTS)
def test_each_part_that_bench_offers_can_be_measured(part):
    assert callable(importlib.import_module(f"eyehand.benches.{PARTS[part]}").measure)
