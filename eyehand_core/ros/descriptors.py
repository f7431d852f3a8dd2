"""A parameter's description as `ros2 param describe` and rqt_reconfigure want it."""

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, ParameterType

from eyehand_core.parameters import ParameterInfo


def to_descriptor(info: ParameterInfo, ros_type: int, *, live: bool) -> ParameterDescriptor:
    """Return the descriptor. Typing is dynamic, so that `50` does for `50.0`."""
    descriptor = ParameterDescriptor(
        name=info.name,
        type=ros_type,
        description=info.description,
        additional_constraints=info.allowed,
        read_only=not live,
        dynamic_typing=True,
    )
    limits = info.ranges[0] if info.ranges else None
    if limits and ros_type == ParameterType.PARAMETER_INTEGER:
        descriptor.integer_range = [
            IntegerRange(from_value=int(limits.low), to_value=int(limits.high))
        ]
    elif limits and ros_type == ParameterType.PARAMETER_DOUBLE:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(limits.low), to_value=float(limits.high))
        ]
    return descriptor
