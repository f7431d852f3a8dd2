"""A DDS domain on loopback for one simulation, so that its commands reach nothing else."""

import socket

from eyehand_core.errors import RunError

# Domains whose ports lie below Linux's ephemeral range, leaving out the low ones that labs use.
DOMAINS = range(64, 102)


class PrivateDomain:
    """Claims a domain that no other eyehand simulation on this machine has, until it is closed."""

    def __init__(self) -> None:
        for domain in DOMAINS:
            # The kernel frees an abstract socket's name however its process ends.
            self._claim = socket.socket(socket.AF_UNIX)
            try:
                self._claim.bind(f"\0eyehand-domain-{domain}")
            except OSError:
                self._claim.close()
            else:
                self.id = domain
                return
        raise RunError(f"all {len(DOMAINS)} simulation domains of this machine are taken")

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which a process joins the simulation."""
        return {
            "ROS_DOMAIN_ID": str(self.id),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_STATIC_PEERS": "",
            "ROS_DISCOVERY_SERVER": "",
        }

    @property
    def hint(self) -> str:
        """What to type to attach RViz or `ros2 topic`."""
        return f"export ROS_DOMAIN_ID={self.id} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST"

    def close(self) -> None:
        """Give the domain up."""
        self._claim.close()
