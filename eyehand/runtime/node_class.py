"""Finding a node's class. A node's own process needs this, and nothing of the graph around it."""

import importlib
from typing import Any

from eyehand_core.plugins import load_classes, only_class


def load_node(module: str, replacement: str = "") -> Any:
    """Import the class `SafetyGuard` of `...safety_guard`, or the user's in its place."""
    if replacement:
        return load_node_class(replacement)
    class_name = module.rpartition(".")[2].title().replace("_", "")
    return getattr(importlib.import_module(module), class_name)


def load_node_class(reference: str) -> Any:
    """Return the node that a user's module holds, or None if it holds none."""
    from eyehand_core.ros.base import Node

    classes = load_classes(reference)
    if not any(issubclass(kind, Node) for kind in classes):
        return None
    return only_class(reference, classes, lambda kind: issubclass(kind, Node))
