"""RViz's connection to a graph whose topics have a driver's names."""

from collections.abc import Mapping

# tf2 listens to these from the root, whatever the node's namespace.
TF_TOPICS = ("tf", "tf_static")


def rviz_remappings(remappings: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the rules by which RViz, in a node's namespace, reads the same topics as it."""
    transforms = [(f"/{topic}", remappings.get(topic, topic)) for topic in TF_TOPICS]
    return transforms + list(remappings.items())
