import signal
import subprocess

from eyehand.runtime.children import stop_processes


def started(script):
    process = subprocess.Popen(
        ["sh", "-c", f"{script}; echo; exec sleep 600"], stdout=subprocess.PIPE
    )
    with process.stdout:
        process.stdout.readline()
    return process


def test_a_process_that_does_not_stop_is_killed_and_named(capsys):
    processes = {"stuck": started("trap '' TERM")}
    stop_processes(processes, patience=0.1)
    assert processes["stuck"].returncode == -signal.SIGKILL
    assert capsys.readouterr().err == "warning: killed stuck, which did not stop in 0.1 s\n"


def test_a_suspended_process_gets_its_chance_to_stop(capsys):
    processes = {"suspended": started("true"), "running": started("true")}
    processes["suspended"].send_signal(signal.SIGSTOP)
    stop_processes(processes)
    assert [each.returncode for each in processes.values()] == 2 * [-signal.SIGTERM]
    assert not capsys.readouterr().err
