"""The figures of docs/real_time.md, with how late a bare 100 Hz loop was during each.

`compare CHECKOUT` measures this checkout and another by turns; make the other with
`git worktree add CHECKOUT 8260847`. `memory` there needs `ros2 launch`.
`frames` sends a stereo pair's frames at 200 Hz, and `free` runs a task with `--clock free`:

    python benchmarks/real_time.py free --seeds 1 2 3 -- walk --to 2 0.5 30 --priority 20
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
PARTS = ("start", "lock-step", "latency", "memory")
LOOP_PERIOD_S = 0.01
LAUNCH_PATIENCE_S = 120.0
# Runs a node of either checkout, whichever is first on the path.
EXECUTABLE = """#!{python}
import sys
from eyehand.executable import main
sys.argv.insert(1, "{module}")
main()
"""


def _bare_loop(stop: Any, answers: Any, priority: int) -> None:
    if priority:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    lateness = []
    due = time.monotonic()
    while not stop.is_set():
        due = max(due + LOOP_PERIOD_S, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0.0))
        lateness.append(time.monotonic() - due)
    answers.put(lateness)


@contextmanager
def bare_loop(lateness: list[float], priority: int = 0) -> Iterator[None]:
    """Add to `lateness` how late each turn of an empty loop in another process was."""
    stop = multiprocessing.Event()
    answers = multiprocessing.Queue()
    loop = multiprocessing.Process(target=_bare_loop, args=(stop, answers, priority), daemon=True)
    loop.start()
    try:
        yield
    finally:
        stop.set()
        lateness += answers.get()
        loop.join()


def described(lateness: list[float]) -> str:
    """Return the loop's median, p99 and worst lateness in milliseconds."""
    return ", ".join(f"{1e3 * value:.2f}" for value in np.percentile(lateness, [50, 99, 100]))


def installed(checkout: Path, prefix: Path) -> dict[str, str]:
    """Lay out a checkout's executables and launch files, and return the environment for them."""
    index = prefix / "share/ament_index/resource_index/packages"
    for folder in (index, prefix / "share/eyehand", prefix / "lib/eyehand"):
        folder.mkdir(parents=True)
    (index / "eyehand").touch()
    shutil.copytree(checkout / "launch", prefix / "share/eyehand/launch")
    for path in checkout.glob("*/nodes/[!_]*.py"):
        module = f"{path.parents[1].name}.nodes.{path.stem}"
        executable = prefix / "lib/eyehand" / path.stem
        executable.write_text(EXECUTABLE.format(python=sys.executable, module=module))
        executable.chmod(0o755)
    first = {"PYTHONPATH": checkout, "AMENT_PREFIX_PATH": prefix}
    return os.environ | {
        name: os.pathsep.join(filter(None, [str(path), os.environ.get(name)]))
        for name, path in first.items()
    }


def memory(environment: dict[str, str]) -> dict[str, float]:
    """Return what a launch and its processes hold after two shots."""
    with tempfile.NamedTemporaryFile("w") as log:
        command = ["ros2", "launch", "eyehand", "table_tennis.launch.py", "shots:=2"]
        unbuffered = environment | {"PYTHONUNBUFFERED": "1"}
        launch = subprocess.Popen(command, stdout=log, stderr=log, env=unbuffered, cwd="/")
        deadline = time.monotonic() + LAUNCH_PATIENCE_S
        try:
            while "finished: " not in (text := Path(log.name).read_text()):
                if launch.poll() is not None or time.monotonic() > deadline:
                    sys.exit(text)
                time.sleep(0.5)
            pids = [launch.pid, *re.findall(r"started with pid \[(\d+)\]", text)]
            tables = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
        finally:
            launch.send_signal(signal.SIGINT)
            launch.wait()
    return {
        f"memory, {meaning}, MB": sum(map(int, re.findall(rf"\n{key}: +(\d+)", tables))) * 1024e-6
        for key, meaning in (("Rss", "resident"), ("Pss", "shared pages counted once"))
    }


def measure(part: str, environment: dict[str, str]) -> dict[str, float]:
    """Return one part's figures, from a fresh process."""
    if part == "memory":
        return memory(environment)
    done = subprocess.run(
        [sys.executable, "-P", HERE / "_timed_work.py", part],
        env=environment | {"STARTED_AT": str(time.time())},
        cwd="/",
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def compare(arguments: argparse.Namespace) -> None:
    """Print the median over the rounds of each figure, for both checkouts."""
    with tempfile.TemporaryDirectory() as folder:
        checkouts = {"theirs": arguments.checkout.resolve(), "ours": HERE.parent}
        environments = {
            name: installed(path, Path(folder, name)) for name, path in checkouts.items()
        }
        for environment in environments.values():
            measure("start", environment)  # Compiles.
        print("| Work | Theirs | Ours | Ratio | Bare loop, ms: theirs | ours |")
        print("|---|---|---|---|---|---|")
        for part in arguments.parts:
            figures = defaultdict(lambda: defaultdict(list))
            lateness = defaultdict(list)
            for _ in range(1 if part == "memory" else arguments.rounds):
                for name, environment in environments.items():
                    with bare_loop(lateness[name]):
                        for work, value in measure(part, environment).items():
                            figures[work][name].append(value)
            loops = " | ".join(described(lateness[name]) for name in checkouts)
            for work, values in figures.items():
                theirs, ours = (np.median(values[name]) for name in checkouts)
                row = f"{work} | {theirs:.4g} | {ours:.4g} | {theirs / ours:.2f} | {loops}"
                print(f"| {row} |", flush=True)


def frames(arguments: argparse.Namespace) -> None:
    """Print the latency and the losses of frames at their full rate."""
    from eyehand.benches import frames as bench

    lateness: list[float] = []
    with bare_loop(lateness):
        [timing] = bench.measure(arguments.seconds)
    print(f"{timing}; bare loop, ms: {described(lateness)}")


def free(arguments: argparse.Namespace) -> None:
    """Print the result of each seed's run. The loop gets the priority that the guard gets."""
    words = arguments.run
    priority = int(words[words.index("--priority") + 1]) if "--priority" in words else 0
    for seed in arguments.seeds:
        command = [sys.executable, "-m", "eyehand", "run", *words, "--clock", "free", "--json"]
        lateness: list[float] = []
        with bare_loop(lateness, priority):
            result = json.loads(subprocess.check_output([*command, "--seed", str(seed)]))
        del result["drawn"]
        print(json.dumps({"seed": seed, **result, "bare_loop_ms": described(lateness)}), flush=True)


def main() -> None:
    """Run the command that the arguments name."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    parsers = {each: commands.add_parser(each.__name__) for each in (compare, frames, free)}
    for function, subparser in parsers.items():
        subparser.set_defaults(function=function)
    parsers[compare].add_argument("checkout", type=Path)
    parsers[compare].add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parsers[compare].add_argument("--rounds", type=int, default=3)
    parsers[frames].add_argument("--seconds", type=float, default=60.0)
    parsers[free].add_argument("--seeds", nargs="+", type=int, default=[1])
    parsers[free].add_argument("run", nargs="+", help="a task and its options")
    arguments = parser.parse_args()
    arguments.function(arguments)


if __name__ == "__main__":
    main()
