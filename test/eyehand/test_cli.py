"""However a command ends, the user gets one line or none, a status, and no draft."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer

from eyehand.commands import cli

PROGRAM = """
import os, signal, time, typer
from pathlib import Path
from eyehand.commands import cli
from eyehand_core.files import atomic_write

def command():
{body}

application = typer.Typer(pretty_exceptions_enable=False)
application.command()(command)
cli.application = lambda: application
cli.main()
"""


@pytest.fixture
def run(tmp_path):
    """Runs a command's body under `main`, and gives the status and standard error."""

    def run(body, **options):
        body = textwrap.indent(f"os.chdir({str(tmp_path)!r})\n{body}", "    ")
        command = [sys.executable, "-c", PROGRAM.format(body=body)]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)
        return done.returncode, done.stderr.strip()

    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(run, tmp_path, number):
    body = f"with atomic_write(Path('out.csv')):\n    signal.raise_signal({number})"
    assert run(body, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) == (128 + number, "")
    assert not list(tmp_path.iterdir())


def test_nohup_still_ignores_a_hangup(run):
    body = "signal.raise_signal(signal.SIGHUP)"
    assert run(body, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) == (0, "")


@pytest.mark.parametrize(
    "body",
    [
        "try: signal.raise_signal(15)\nexcept BaseException as error: raise SystemError from error",
        "type('T', (), {'__del__': lambda _: signal.raise_signal(15)})()\ntime.sleep(60)",
    ],
    ids=["wrapped", "swallowed"],
)
def test_an_interruption_that_a_library_mangles_still_ends_quietly(run, body):
    assert run(body) == (143, "")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Path('n' * 300).is_dir()", "nnn: File name too long"),
        ("os.symlink('loop', 'loop'); Path('loop').resolve()", "loop: Too many levels"),
    ],
)
def test_a_path_that_the_system_refuses_is_bad_input(run, body, cause):
    status, errors = run(body)
    assert (status, len(errors.splitlines())) == (2, 1)
    assert cause in errors


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_full_disk_under_standard_output_is_a_failure(run, size):
    with Path("/dev/full").open("w") as full:
        status, errors = run(f"print('x' * {size})", stdout=full)
    assert (status, len(errors.splitlines())) == (1, 1)
    assert errors.endswith("No space left on device")


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_closed_pipe_is_silent(run, size):
    reader, writer = os.pipe()
    os.close(reader)
    status, errors = run(f"print('x' * {size})", stdout=writer)
    os.close(writer)
    assert status
    assert not errors


def test_a_bug_keeps_its_traceback(run):
    status, errors = run("1 / 0")
    assert status == 1
    assert "Traceback" in errors


def test_help_explains_every_option_and_cuts_no_summary_short():
    widest_summary = 62  # what a terminal of 80 columns leaves beside the commands' names
    commands = [typer.main.get_command(cli.application())]
    lacking = []
    while commands:
        command = commands.pop()
        lacking += [f"{command.name} {each.name}" for each in command.params if not each.help]
        for child in getattr(command, "commands", {}).values():
            commands.append(child)
            if child.get_short_help_str(widest_summary).endswith("..."):
                lacking.append(f"the summary of {child.name}")
    assert not lacking
