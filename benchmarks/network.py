"""Play table tennis with vision on one host and control on another, over a slow and lossy link.

Usage, as root and with `ros2 launch`: python benchmarks/network.py [SHOTS [SHOTS_FILE]]

The hosts are two network namespaces. The simulator stands in a third, with a perfect wire to each,
as the cameras and the robot would have. No packet leaves these three. The link counts its delay in
simulated time, in which a slow machine cannot shorten it: whatever is sent during a tick arrives
when that tick ends. That is the worst that 5 ms of delay does to nodes that take under 5 ms.
"""

import fcntl
import json
import os
import random
import signal
import struct
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from eyehand.graphs.table_tennis import graph
from eyehand.runtime.processes import START_PATIENCE, NodeProcesses
from eyehand_sim.table_tennis.shots_referee import INTERVAL

LOSS = 0.01
VISION = ("ball_tracker", "trajectory_predictor")
PARTS = {"vision": f"nodes:={','.join(VISION)}", "control": f"without:={','.join(VISION)}"}
ENVIRONMENT = {
    "ROS_DOMAIN_ID": "0",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    # Shared memory would go around the link.
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
}
UNSHARED = "EYEHAND_IN_OWN_NETWORK"
TUNSETIFF = 0x400454CA
TAP_WITHOUT_HEADER = 0x1002


def ip(words: str) -> None:
    """Run iproute2."""
    subprocess.run(["ip", *words.split()], check=True)


class Link:
    """A tap device for each host, and the lossy cable between them."""

    def __init__(self) -> None:
        self.packets = 0
        self.lost = 0
        self._random = random.Random(0)
        self._taps = [os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK) for _ in PARTS]
        for tap, host in zip(self._taps, PARTS, strict=True):
            fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", host.encode(), TAP_WITHOUT_HEADER))

    def carry(self) -> None:
        """Hand each host what the other has sent since the last call."""
        for source, sink in (self._taps, self._taps[::-1]):
            with suppress(BlockingIOError):
                while packet := os.read(source, 2048):
                    self.packets += 1
                    if self._random.random() < LOSS:
                        self.lost += 1
                    else:
                        os.write(sink, packet)


def add_host(stack: ExitStack, name: str, number: int) -> str:
    """Make a namespace, give it its end of the link and a wire to this one, and return its name."""
    host = f"eyehand-{name}-{os.getpid()}"
    ip(f"netns add {host}")
    stack.callback(ip, f"netns delete {host}")
    ip(f"link set {name} netns {host}")
    ip(f"link add wire{number} type veth peer name wire netns {host}")
    ip(f"address add 10.0.{number}.1/24 dev wire{number}")
    ip(f"link set wire{number} up")
    ip(f"-n {host} address add 10.0.{number}.2/24 dev wire")
    ip(f"-n {host} address add 10.0.0.{number}/24 dev {name}")
    for device in ("lo", "wire", name):
        ip(f"-n {host} link set {device} up")
    return host


def launch(stack: ExitStack, host: str, part: str) -> None:
    """Start a host's part of the graph, as its user would."""
    command = "ros2 launch eyehand table_tennis.launch.py sim:=none use_sim_time:=true"
    process = subprocess.Popen(
        ["ip", "netns", "exec", host, *command.split(), "autostart:=true", part],
        env=os.environ | ENVIRONMENT,
        stdout=sys.stderr,
    )
    stack.callback(process.wait, START_PATIENCE)
    stack.callback(process.send_signal, signal.SIGINT)


def main() -> None:
    """Print the referee's figures and the link's."""
    if UNSHARED not in os.environ:
        command = ["unshare", "--net", sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {UNSHARED: "1"})
    shots = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    match = graph(shots=shots, shots_file=Path(sys.argv[2]) if len(sys.argv) > 2 else None)
    nodes = [node.name for node in match.members(simulated=False, autostart=True, monitored=True)]
    ip("link set lo up")
    with ExitStack() as stack:
        link = Link()
        for number, (name, part) in enumerate(PARTS.items(), start=1):
            launch(stack, add_host(stack, name, number), part)
        processes = stack.enter_context(
            NodeProcesses(match, elsewhere=nodes, environment=ENVIRONMENT)
        )

        def tick() -> None:
            processes.step()
            link.carry()

        processes.wait_for(nodes, tick)
        simulator = processes.simulator
        end = processes.time + 30.0 + shots * INTERVAL
        while not simulator.finished and processes.time < end:
            tick()
            if simulator.ticks % 500 == 0:
                print(f"{processes.time:.0f} s  {simulator.progress()}", file=sys.stderr)
        figures = {"limit_violations": simulator.limit_violations}
        figures |= {"link_packets": link.packets, "link_lost": link.lost}
        print(json.dumps(simulator.result() | figures), flush=True)


if __name__ == "__main__":
    main()
