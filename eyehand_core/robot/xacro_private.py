"""The one use of xacro's private names: it has no public way to say where a package is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from xacro import substitution_args


@contextmanager
def finding_packages_by(find: Callable[[str], str]) -> Iterator[None]:
    """Have each `$(find package)` ask `find` for the package's folder."""
    usual = substitution_args._eval_find
    substitution_args._eval_find = find
    try:
        yield
    finally:
        substitution_args._eval_find = usual
