"""Every use of what `launch` keeps private, and so may change in any release."""

from launch.utilities import AsyncSafeSignalManager


def running_signal_manager() -> AsyncSafeSignalManager:
    """Return the signal manager of the running launch service, which has no public way to it."""
    return AsyncSafeSignalManager._AsyncSafeSignalManager__current
