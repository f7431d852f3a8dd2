"""Every use of what Viser keeps private, and so may change in any release."""

from viser import GuiApi
from viser._messages import RunJavascriptMessage


def run_javascript(gui: GuiApi, source: str) -> None:
    """Run a script in every browser that is connected, or connects later."""
    gui._websock_interface.queue_message(RunJavascriptMessage(source=source))
