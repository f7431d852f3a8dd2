"""Fast DDS's settings for a process that publishes images."""

import os

from eyehand_core.paths import config_folder

# Kilted's, and Jazzy's.
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def image_environment() -> dict[str, str]:
    """Return the variable that gives shared memory room for frames, unless the user has set it."""
    if os.environ.keys() & PROFILE_VARIABLES:
        return {}
    on_kilted, on_jazzy = PROFILE_VARIABLES
    variable = on_jazzy if os.environ.get("ROS_DISTRO") == "jazzy" else on_kilted
    return {variable: str(config_folder() / "fastdds_images.xml")}
