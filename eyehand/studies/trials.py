"""The runs of a study: every seed under every setting."""

import functools
import hashlib
import itertools
import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyehand.runs.task import plain, prepare
from eyehand.runtime.graph import configure
from eyehand.runtime.overrides import BUILT_IN
from eyehand_core.errors import InputError
from eyehand_core.plugins import load_module
from eyehand_core.settings import LARGEST_INTEGER

# At a few seconds a run, more would take a workstation days, and is surely a slip.
MOST_RUNS = 100_000
# The column that names a variant, and the start of the name of one that varies `use`.
VARIANT = "variant"
USE_PREFIX = "use."

Options = Mapping[str, Any]
Variant = Options | Callable[[int], Options]


@dataclass(frozen=True)
class Trial:
    """One run. It holds only what JSON can, so that any process can make it."""

    task: str
    seed: int
    setting: dict[str, Any]
    """The values of `vary` and the variant's name, by their columns."""
    options: dict[str, Any]
    """The keywords of `eyehand.run`, but for the seed."""
    label: str
    """What sets its setting apart from the others, in words."""

    def input_files(self) -> Iterator[Path]:
        """Yield the files that the options name, and those of the user's modules."""
        for reference in self.options.get("use", {}).values():
            if reference != BUILT_IN:
                yield Path(load_module(reference.partition(":")[0]).__file__ or "")
        for value in [*self.options.values(), *self.options.get("parameters", {}).values()]:
            if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113 (Any text will do.)
                yield Path(value)


def identities(trials: Sequence[Trial]) -> list[str]:
    """Return a digest of each trial that changes with its options and its input files."""

    @functools.cache
    def digest_of(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    digests = []
    for trial in trials:
        content = [trial.task, trial.seed, trial.options, *map(digest_of, trial.input_files())]
        digests.append(hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest())
    return digests


def parse_seeds(text: str) -> list[int]:
    """Return the seeds of a text such as `1-10` or `3,5,20-29`."""
    seeds: list[int] = []
    for part in text.replace("\N{EN DASH}", "-").split(","):
        found = re.fullmatch(r"\s*(\d{1,30})\s*(?:-\s*(\d{1,30})\s*)?", part)
        if not found:
            raise InputError(f"--seeds {text[:60]}: expected seeds such as 1-10 or 3,5,20-29")
        first = int(found[1])
        last = int(found[2] or first)
        if last < first:
            raise InputError(f"--seeds {text[:60]}: {part} runs backwards")
        if last > LARGEST_INTEGER:
            raise InputError(f"--seeds {text[:60]}: a seed is at most {LARGEST_INTEGER}")
        if len(seeds) + last - first >= MOST_RUNS:
            raise InputError(f"--seeds {text[:60]}: more than the limit of {MOST_RUNS} runs")
        seeds += range(first, last + 1)
    return seeds


def plan_trials(
    task: str,
    seeds: Iterable[int],
    options: Options,
    vary: Mapping[str, Sequence[Any]],
    variants: Mapping[str, Variant],
) -> list[Trial]:
    """Return the trials seed by seed, so that a study that is cut short has whole pairs."""
    seeds = plain(list(itertools.islice(seeds, MOST_RUNS + 1)))
    if "seed" in options or "seed" in vary:
        raise InputError("a study takes seeds, not seed")
    _check_distinct("seeds", seeds)
    alternatives = {name: _alternatives(name, values) for name, values in vary.items()}
    if variants:
        alternatives = {VARIANT: list(variants)} | alternatives
    if len(seeds) * math.prod(map(len, alternatives.values())) > MOST_RUNS:
        raise InputError(f"the study has more than the limit of {MOST_RUNS} runs")
    trials = []
    for seed, *values in itertools.product(seeds, *alternatives.values()):
        setting = dict(zip(alternatives, values, strict=True))
        merged = dict(options)
        for name, value in setting.items():
            merged = _merged(merged, _options_of(name, value, seed, variants))
        if merged.get("calibration"):  # Each seed is another robot.
            merged["calibration"] = Path(merged["calibration"], f"seed_{seed}")
        label = _label(setting, alternatives)
        trials.append(Trial(task, seed, setting, plain(merged), label))
    return trials


def check_trials(trials: Iterable[Trial], option_format: str) -> None:
    """Refuse a bad option or parameter now, and not an hour into the study."""
    last_of_each = {json.dumps(trial.options): trial for trial in trials}
    for trial in last_of_each.values():
        task, setup = prepare(trial.task, trial.options | {"seed": trial.seed}, option_format)
        graph = setup.applied_to(task.graph)
        configure(graph, graph.members(simulated=True, autostart=True), setup.config)


def _label(setting: Options, alternatives: Mapping[str, list[Any]]) -> str:
    words = [
        str(value) if name == VARIANT else f"{name}={_as_typed(value)}"
        for name, value in setting.items()
        if name == VARIANT or len(alternatives[name]) > 1
    ]
    return " ".join(words) or "all"


def _alternatives(name: str, values: Sequence[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name}: expected a list of values to compare, not {values!r:.60}")
    listed: list[Any] = plain(list(values))
    _check_distinct(name, listed)
    return listed


def _check_distinct(name: str, values: Sequence[Any]) -> None:
    if not values:
        raise InputError(f"{name}: no value is given")
    commonest, count = Counter(map(_as_typed, values)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{name}: {commonest} is given twice")


def _options_of(name: str, value: Any, seed: int, variants: Mapping[str, Variant]) -> Options:
    """Return what one column's value means as keywords of `eyehand.run`."""
    if name == VARIANT and variants:
        variant = variants[value]
        return variant(seed) if callable(variant) else variant
    if name.startswith(USE_PREFIX):
        return {"use": {name.removeprefix(USE_PREFIX): value}}
    return {"parameters": {name: value}} if "." in name else {name: value}


def _merged(options: Options, changes: Options) -> dict[str, Any]:
    merged = {**options, **changes}
    for name in options.keys() & changes.keys() & {"parameters", "use"}:
        merged[name] = {**options[name], **changes[name]}
    return merged


def _as_typed(value: Any) -> str:
    return f"[{','.join(map(_as_typed, value))}]" if isinstance(value, list) else str(value)
