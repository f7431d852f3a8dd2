"""A node's ROS parameters, as one checked and frozen dataclass."""

import array
import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import rclpy.node
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from eyehand_core.errors import InputError
from eyehand_core.parameters import ParameterInfo, describe_parameters, is_within
from eyehand_core.ros.descriptors import to_descriptor
from eyehand_core.settings import flatten, parse_flat

# The parameter that names a user's class inside a built-in node.
IMPLEMENTATION = "implementation"
# The parameter that names a user's node, which runs in place of a built-in one.
REPLACED_BY = "replaced_by"
# The starts of the names that any node may be given, and that are not among its settings.
ROS_PARAMETERS = (
    "use_sim_time",
    "start_type_description_service",
    "qos_overrides.",
    "driver.",
    REPLACED_BY,
)
# A ROS parameter file cannot hold an empty list, which has no type.
NO_ITEMS = [""]

P = TypeVar("P")


class ConfigurableNode(rclpy.node.Node, Generic[P]):
    """A node whose parameters are the dataclass `Parameters`, checked and held in `settings`."""

    Parameters: ClassVar[type[Any]]
    LIVE: ClassVar[tuple[str, ...]] = ()
    """The parameters, or groups of them, that `reconfigure` takes while the node runs."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self.settings: P = self._declare_settings()
        self.user_code: str = self._user_code()
        """The user's module that this node is or runs, if any."""
        self.add_on_set_parameters_callback(self._on_set_parameters)

    @classmethod
    def is_live(cls, parameter: str) -> bool:
        """Return whether a parameter can change while the node runs."""
        if cls.LIVE:
            return is_within(parameter, cls.LIVE)
        return cls.reconfigure is not ConfigurableNode.reconfigure

    def describe_parameter(self, name: str) -> ParameterDescriptor:
        """Describe a parameter from its field in `Parameters`.

        rclpy is not told of ranges and read-only flags, since its own refusals name no unit.
        """
        declared = super().describe_parameter(name)
        if not hasattr(self, "settings"):  # rclpy asks too, while the parameters are declared.
            return declared
        info = self._parameter_infos.get(name)
        if not info:
            return declared
        value = flatten(self.settings).get(name)
        ros_type = (
            declared.type if value == [] else Parameter.Type.from_parameter_value(value).value
        )
        return to_descriptor(info, ros_type, live=self.is_live(name))

    def reconfigure(self, settings: P) -> None:
        """Take changed parameters, or raise `InputError`. `self.settings` still has the old."""
        del settings
        raise InputError(f"{self.get_name()} reads its parameters only when it starts")

    @functools.cached_property
    def _parameter_infos(self) -> dict[str, ParameterInfo]:
        return {info.name: info for info in describe_parameters(self.Parameters())}

    def _user_code(self) -> str:
        replacement = self.get_parameter_or(REPLACED_BY).value
        return str(getattr(self.settings, IMPLEMENTATION, "") or replacement or "")

    def _parse(self, changes: Mapping[str, Any]) -> P:
        declared = self.get_parameters_by_prefix("")
        values = {name: parameter.value for name, parameter in declared.items()} | dict(changes)
        own = {
            name: _from_ros(value)
            for name, value in values.items()
            if not name.startswith(ROS_PARAMETERS) and value is not None
        }
        settings: P = parse_flat(self.Parameters, own, self.get_name())
        return settings

    def _declare_settings(self) -> P:
        settings = self._parse({})
        for name, value in flatten(settings).items():
            if not self.has_parameter(name):
                self.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True))
            else:  # Declared from an override, with that value's type: `50` must do for `50.0`.
                self.set_descriptor(name, ParameterDescriptor(dynamic_typing=True))
        return settings

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._parse({parameter.name: parameter.value for parameter in parameters})
            if settings != self.settings:
                self._refuse_read_only(settings)
                self.reconfigure(settings)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _refuse_read_only(self, settings: P) -> None:
        before = flatten(self.settings)
        for name, value in flatten(settings).items():
            if self.LIVE and value != before.get(name) and not self.is_live(name):
                raise InputError(f"{name} is read only when {self.get_name()} starts")


def _from_ros(value: Any) -> Any:
    if isinstance(value, array.array):
        return list(value)
    return [] if value == NO_ITEMS else value
