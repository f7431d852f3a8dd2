"""The warnings and errors of a bag, from its diagnostics and its log."""

from dataclasses import astuple, dataclass

from eyehand.analysis.findings import Event, Level, Table
from eyehand.analysis.section import Section
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting

LEVELS = {1: "warning", 2: "error", 3: "stale"}
"""The levels of `diagnostic_msgs/DiagnosticStatus`, but for 0, which is OK."""
# The levels of `rcl_interfaces/Log`.
LOG_WARNING = 30
LOG_ERROR = 40
# These two bound the memory that a flood of warnings takes.
MOST_EPISODES = 20_000
LONGEST_TEXT = 1000
LOG_REPEAT_WITHIN_S = 2.0
"""A line of the log that comes again this soon continues its episode."""


@dataclass
class Episode:
    """A span of time, in seconds from the bag's start, for which a source gave one message."""

    start: float
    end: float
    level: str
    source: str
    message: str


class Diagnostics(Section):
    """Subscribes by message type, so that it covers any robot's nodes."""

    def __init__(self, bag: Bag, setting: Setting) -> None:
        super().__init__(bag, setting, "")
        self.episodes: list[Episode] = []
        self.left_out = 0
        """How many episodes came after `MOST_EPISODES`."""
        self._ongoing: dict[str, Episode] = {}
        for name, topic in bag.topics.items():
            if topic.type == "diagnostic_msgs/msg/DiagnosticArray":
                self.listeners.append((name, self._on_diagnostics))
            elif topic.type == "rcl_interfaces/msg/Log":
                self.listeners.append((name, self._on_log))

    def table(self) -> Table:
        """Return a row for each episode."""
        rows = [list(astuple(episode)) for episode in self.episodes]
        return Table("diagnostics", ("start_s", "end_s", "level", "source", "message"), rows)

    def events(self) -> list[Event]:
        """Return the episodes for the time line."""
        events = []
        for episode in self.episodes:
            level: Level = "warning" if episode.level == "warning" else "error"
            events.append(Event(episode.source, episode.start, episode.end, episode.message, level))
        return events

    def _on_diagnostics(self, message: Message) -> None:
        time = self.elapsed(message)
        namespace = message.topic.name.rpartition("/")[0].strip("/")
        for status in getattr(self.bag.decode(message), "status", []):
            source = f"{namespace}/{status.name}" if namespace else status.name
            if source in self._ongoing:
                self._ongoing[source].end = time
            if status.level:
                self._note(time, LEVELS.get(status.level, "error"), source, status.message)
            else:
                self._ongoing.pop(source, None)

    def _on_log(self, message: Message) -> None:
        entry = self.bag.decode(message)
        if entry is None or entry.level < LOG_WARNING:
            return
        time = self.elapsed(message)
        source = f"log of {entry.name}"
        if source in self._ongoing and time > self._ongoing[source].end + LOG_REPEAT_WITHIN_S:
            del self._ongoing[source]
        self._note(time, "error" if entry.level >= LOG_ERROR else "warning", source, entry.msg)

    def _note(self, time: float, level: str, source: str, text: str) -> None:
        """Extend the source's episode if it says the same as before, and else start one."""
        text = text[:LONGEST_TEXT]
        ongoing = self._ongoing.get(source)
        if ongoing and ongoing.level == level and ongoing.message == text:
            ongoing.end = time
        elif len(self.episodes) < MOST_EPISODES:
            episode = Episode(time, time, level, source[:LONGEST_TEXT], text)
            self._ongoing[source] = episode
            self.episodes.append(episode)
        else:
            self._ongoing.pop(source, None)
            self.left_out += 1
