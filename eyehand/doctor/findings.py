"""What a check found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# A finding names no more joints than this.
MOST_NAMED = 8


@dataclass(frozen=True)
class Finding:
    """An error keeps the task from working, a warning may, and a note is about an option."""

    level: Literal["ok", "note", "warning", "error"]
    subject: str
    message: str
    fix: str = ""


def ok(subject: str, message: str) -> Finding:
    """Return the finding that all is well."""
    return Finding("ok", subject, message)


def note(subject: str, message: str, fix: str) -> Finding:
    """Return a finding about something that only some uses need."""
    return Finding("note", subject, message, fix)


def warning(subject: str, message: str, fix: str) -> Finding:
    """Return a finding that may keep the task from working."""
    return Finding("warning", subject, message, fix)


def error(subject: str, message: str, fix: str) -> Finding:
    """Return a finding that keeps the task from working."""
    return Finding("error", subject, message, fix)


def list_names(names: Iterable[str]) -> str:
    """Return names with commas between them, cut short if there are many."""
    listed = list(names)
    return ", ".join(listed[:MOST_NAMED]) + (", ..." if len(listed) > MOST_NAMED else "")


def printable(text: str) -> str:
    """Return a text with spaces in place of its control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
