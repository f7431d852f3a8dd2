"""A program written against the first release keeps working. Never edit `promised/` to pass."""

import functools
import importlib
import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent
surface = SimpleNamespace(**runpy.run_path(str(HERE / "surface.py")))
NOT_INSTALLED_EVERYWHERE = ("launch", "launch_ros", "gz", "control_msgs")


def promised(part):
    return json.loads((HERE / "promised" / f"{part}.json").read_text())


def lost(before, now):
    """The entries of each list in `before` that the same list in `now` lacks."""
    missing = {key: sorted({*entries} - {*now.get(key, ())}) for key, entries in before.items()}
    return {key: entries for key, entries in missing.items() if entries or key not in now}


def takes_every_call(before, now):
    """Whether each call that fits the arguments `before` means the same to those of `now`."""
    old_in_order = [word.strip("=") for word in before.split() if not word.startswith("*")]
    new_in_order = [word.strip("=") for word in now.split() if not word.startswith("*")]
    old_required = {word.strip("*") for word in before.split() if not word.endswith("=")}
    new_required = {word.strip("*") for word in now.split() if not word.endswith("=")}
    old_names = {word.strip("*=") for word in before.split()}
    new_names = {word.strip("*=") for word in now.split()}
    return (
        new_in_order[: len(old_in_order)] == old_in_order
        and old_names <= new_names
        and new_required <= old_required
    )


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        ("a b= *c=", True),
        ("a= b= c= d=", True),
        ("b= a= *c=", False),
        ("a b *c=", False),
        ("a b=", False),
        ("a b= *c= *d", False),
    ],
)
def test_a_change_of_arguments_is_judged_by_the_calls_that_it_breaks(now, fits):
    assert takes_every_call("a b= *c=", now) is fits


@pytest.mark.parametrize("package", surface.PACKAGES)
def test_every_name_imports_and_takes_its_arguments(package):
    broken = []
    for name, members in promised("names").items():
        if name.partition(".")[0] != package:
            continue
        try:
            module = importlib.import_module(name)
        except ImportError as error:
            if str(error.name).partition(".")[0] not in NOT_INSTALLED_EVERYWHERE:
                broken.append(f"{name}: {error}")
            continue
        for member, before in members.items():
            try:
                value = functools.reduce(getattr, member.split("."), module)
            except AttributeError:
                broken.append(f"{name}:{member} is gone")
                continue
            now = before and surface.arguments(value)
            if before and not takes_every_call(before, now or ""):
                broken.append(f"{name}:{member} took ({before}) and takes ({now})")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("part", ["flags", "launch_arguments", "interfaces", "parameters"])
def test_nothing_is_gone_from(part):
    assert not lost(promised(part), getattr(surface, part)())


@pytest.mark.nodes
@pytest.mark.parametrize("task", surface.GRAPHS)
def test_every_node_keeps_its_topics_services_and_actions(task):
    assert not lost(promised("topics")[task], surface.topics(task))


@pytest.mark.nodes
@pytest.mark.long
@pytest.mark.parametrize("task", surface.SHORT_RUNS)
def test_every_result_keeps_its_keys(task):
    assert {*promised("result_keys")[task]} <= {*surface.result_keys(task)}
