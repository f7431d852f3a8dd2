"""Fast DDS's transports: more shared memory for images, and none on the way to a robot."""

import os

from eyehand_core.paths import config_folder

# Kilted's, and Jazzy's.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
# A launch sets it for a simulator that publishes no frames, which cannot know that in time.
NO_FRAMES = "EYEHAND_NO_FRAMES"


def image_environment() -> dict[str, str]:
    """Return the variable that gives shared memory room for frames, if none is set already."""
    if os.environ.keys() & {*PROFILE_VARIABLES, NO_FRAMES}:
        return {}
    on_kilted, on_jazzy = PROFILE_VARIABLES
    variable = on_jazzy if os.environ.get("ROS_DISTRO") == "jazzy" else on_kilted
    return {variable: str(config_folder() / "fastdds_images.xml")}


def control_environment(middleware: str) -> dict[str, str]:
    """Return the variables that put a process on UDP alone, with the reach that it had.

    Shared memory's health check can block a process for 333 ms when another one joins the graph.
    A user's own choice of transports stands.
    """
    own_choices = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if not middleware.startswith("rmw_fastrtps") or any(map(os.environ.get, own_choices)):
        return {}
    has_peers = any(map(os.environ.get, ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")))
    if os.environ.get(DISCOVERY_RANGE) != "LOCALHOST" or has_peers:
        return {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    # LOCALHOST always adds shared memory. A profile that went unread would open the network, so
    # it gets both names unless Jazzy is ruled out.
    may_be_jazzy = os.environ.get("ROS_DISTRO", "jazzy") == "jazzy"
    variables = PROFILE_VARIABLES if may_be_jazzy else PROFILE_VARIABLES[:1]
    profile = str(config_folder() / "fastdds_loopback.xml")
    return {DISCOVERY_RANGE: "SYSTEM_DEFAULT"} | dict.fromkeys(variables, profile)
