"""Type adaptation, as in REP 2007: nodes may publish and take a message in their own form."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self

from eyehand_core.ros import cdr
from eyehand_core.ros.rosidl_private import copier_of


class Adapted:
    """What a message of the type `kind` says, in the form that nodes compute with.

    Publish one on an outlet of that type, or subscribe to the subclass. Within a process it is
    handed over as it is, so nobody may change it. It becomes a message only for whoever wants one.
    """

    __slots__ = ()
    kind: ClassVar[type]

    @classmethod
    def from_message(cls, message: Any) -> Self:
        """Return what any message of the type says. It must not raise."""
        raise NotImplementedError

    def to_message(self) -> Any:
        """Return a new message."""
        raise NotImplementedError

    @classmethod
    def from_bytes(cls, serialized: bytes) -> Self:
        """Return what a serialized message says."""
        return cls.from_message(cdr.deserialize(serialized, cls.kind))

    def to_bytes(self) -> bytes:
        """Return the serialized message."""
        return cdr.serialize(self.to_message())


def kind_of(form: type) -> type:
    """Return the message type behind a form, which is an `Adapted` class or that type itself."""
    return form.kind if issubclass(form, Adapted) else form


def as_message(content: Any) -> Any:
    """Return what was published as a message."""
    return content.to_message() if isinstance(content, Adapted) else content


def in_form(content: Any, form: type) -> Any:
    """Return what was published in a subscriber's form."""
    message = as_message(content)
    return form.from_message(message) if issubclass(form, Adapted) else message


@functools.cache
def keeper_of(form: Any) -> Callable[[Any], Any]:
    """Return what makes content of this form safe from a publisher that fills it again."""
    return (lambda content: content) if issubclass(form, Adapted) else copier_of(form)


def to_bytes(content: Any) -> bytes:
    """Serialize what was published."""
    return content.to_bytes() if isinstance(content, Adapted) else cdr.serialize(content)


def from_bytes(serialized: bytes, form: type) -> Any:
    """Deserialize a message into a subscriber's form."""
    if issubclass(form, Adapted):
        return form.from_bytes(serialized)
    return cdr.deserialize(serialized, form)
