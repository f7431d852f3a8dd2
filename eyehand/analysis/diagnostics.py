"""The warnings and errors of a bag, from its diagnostics and its log."""

from dataclasses import dataclass

from eyehand.analysis.findings import Event, Table
from eyehand.analysis.section import Section
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting

LEVELS = {1: "warning", 2: "error", 3: "stale"}
LOG_WARNING, LOG_ERROR = 30, 40
MOST_EPISODES = 20_000
LONGEST_TEXT = 1000
# Seconds within which a line of the log repeats the one before it.
REPEAT = 2.0


@dataclass
class Episode:
    """A time for which one source said the same."""

    start: float
    end: float
    level: str
    source: str
    message: str


class Diagnostics(Section):
    """Listens by type, so that it hears any robot's nodes."""

    def __init__(self, bag: Bag, setting: Setting) -> None:
        super().__init__(bag, setting, "")
        self.episodes: list[Episode] = []
        self.left_out = 0
        self._open: dict[str, Episode] = {}
        heard = {
            "diagnostic_msgs/msg/DiagnosticArray": self._on_diagnostics,
            "rcl_interfaces/msg/Log": self._on_log,
        }
        self.listeners = [(n, heard[t.type]) for n, t in bag.topics.items() if t.type in heard]

    def table(self) -> Table:
        """Return a row for each episode."""
        rows = [list(vars(episode).values()) for episode in self.episodes]
        return Table("diagnostics", ("start_s", "end_s", "level", "source", "message"), rows)

    def events(self) -> list[Event]:
        """Return the episodes for the time line."""
        return [
            Event(
                e.source, e.start, e.end, e.message, "warning" if e.level == "warning" else "error"
            )
            for e in self.episodes
        ]

    def _on_diagnostics(self, message: Message) -> None:
        time, place = self.elapsed(message), message.topic.name.rpartition("/")[0].strip("/")
        for status in getattr(self.bag.decode(message), "status", []):
            source = f"{place}/{status.name}" if place else status.name
            if before := self._open.get(source):
                before.end = time
            if status.level:
                self._note(time, LEVELS.get(status.level, "error"), source, status.message)
            elif before:
                del self._open[source]

    def _on_log(self, message: Message) -> None:
        if (entry := self.bag.decode(message)) and entry.level >= LOG_WARNING:
            time, source = self.elapsed(message), f"log of {entry.name}"
            if source in self._open and time > self._open[source].end + REPEAT:
                del self._open[source]
            self._note(time, LEVELS[1 + (entry.level >= LOG_ERROR)], source, entry.msg)

    def _note(self, time: float, level: str, source: str, text: str) -> None:
        before, text = self._open.get(source), text[:LONGEST_TEXT]
        if before and (before.level, before.message) == (level, text):
            before.end = time
        elif len(self.episodes) < MOST_EPISODES:
            self._open[source] = Episode(time, time, level, source[:LONGEST_TEXT], text)
            self.episodes.append(self._open[source])
        else:
            self._open.pop(source, None)
            self.left_out += 1
