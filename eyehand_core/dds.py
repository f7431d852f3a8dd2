"""Fast DDS's settings for a process that publishes images."""

import os

from eyehand_core.paths import config_folder

PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
JAZZY_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def image_environment() -> dict[str, str]:
    """Return the variable that gives shared memory room for frames, unless the user has set it."""
    if PROFILE_VARIABLE in os.environ or JAZZY_PROFILE_VARIABLE in os.environ:
        return {}
    on_jazzy = os.environ.get("ROS_DISTRO") == "jazzy"
    variable = JAZZY_PROFILE_VARIABLE if on_jazzy else PROFILE_VARIABLE
    return {variable: str(config_folder() / "fastdds_images.xml")}
