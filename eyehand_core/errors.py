"""The failures that users meet, each as one line that names the value and the cause."""

import difflib
from collections.abc import Callable, Iterable

MOST_NAMES_LISTED = 12
_LONGEST_QUOTE = 80  # characters

Report = Callable[[str], None]
"""Takes one line for the user about something that was left out, or is in doubt."""


class InputError(ValueError):
    """A file, option or parameter cannot be used. Commands exit with status 2."""


class RunError(RuntimeError):
    """The software or the simulator failed. Commands exit with status 1."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no valid `kind`, with the nearest valid name or else a list of them."""
    names = {candidate.lower(): candidate for candidate in valid}
    given = str(name)[:_LONGEST_QUOTE]
    problem = f"unknown {kind} {given!r}"
    nearest = difflib.get_close_matches(given.lower(), names, n=1)
    if nearest:
        return f"{problem}; did you mean {names[nearest[0]]!r}?"
    listed = list(names.values())[:MOST_NAMES_LISTED]
    more = ", ..." if len(names) > len(listed) else ""
    return f"{problem}; valid: {', '.join(listed) or 'none'}{more}"
