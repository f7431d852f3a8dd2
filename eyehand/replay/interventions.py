"""What was done to a recorded graph from outside: arming, stops, goals and new parameters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message

from eyehand.bags.reader import Bag, Message
from eyehand.drivers.attach import robot_namespaces
from eyehand.replay.operator_node import OperatorNode
from eyehand.replay.rebuild import GUARD
from eyehand.replay.sandbox import Sandbox
from eyehand.replay.survey import BagSurvey, goal_entry
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal
from eyehand_core.ros.goal_log import GOALS

PARAMETER_EVENTS = "/parameter_events"
# The service behind each state that the guard publishes.
SWITCHES = {f"{GUARD}/armed": "arm", f"{GUARD}/stopped": "stop"}


class _Target(NamedTuple):
    """A service of the guard, or an action, in one robot's namespace."""

    namespace: str
    name: str


class Interventions:
    """Repeats them on the sandbox's nodes. Give `follow` the messages of `topics`.

    A lock-step run's own `autostart` is run again, and so acts at the very same points. For any
    other bag an `OperatorNode` does what the bag shows, or what `autostart` would if it shows none.
    """

    def __init__(self, bag: Bag, sandbox: Sandbox, graph: Graph) -> None:
        self._bag = bag
        self._sandbox = sandbox
        self._graph = graph
        self._namespaces = robot_namespaces(graph)
        self._operators: dict[str, Any] = {}
        """By namespace: an `Autostart` or an `OperatorNode`."""
        self._changeable: Mapping[str, set[str]] = {}
        self._switches: dict[str, _Target] = {}
        """By the topic on which the guard publishes the switch's state."""
        self._actions: dict[str, _Target] = {}
        """By the topic on which the action's goals are logged."""
        for topic, port in sandbox.outputs.items():
            namespace = next((n for n in self._namespaces if port.ours.startswith(f"/{n}")), "")
            relative = port.ours.removeprefix(f"/{namespace}").lstrip("/")
            if relative in SWITCHES:
                self._switches[topic] = _Target(namespace, SWITCHES[relative])
            elif topic.endswith(GOALS) and not self._is_called_by_a_node(port.private):
                self._actions[topic] = _Target(namespace, relative.removesuffix(GOALS))

    @property
    def topics(self) -> set[str]:
        """The topics that show interventions."""
        return {*self._switches, *self._actions, PARAMETER_EVENTS}

    @property
    def refusals(self) -> list[str]:
        """Why a guard is not armed that should be."""
        return [operator.refusal for operator in self._operators.values() if operator.refusal]

    def use_autostart(self, parameters: Mapping[str, Mapping[str, Any]]) -> None:
        """Leave all but cancelling to `autostart`."""
        self._switches = {}
        for spec in self._graph.members(simulated=False, autostart=True):
            if spec.name == "autostart":
                self._operators[spec.namespace] = self._sandbox.admit(spec, parameters[spec.path])

    def use_stand_in(
        self, found: BagSurvey, changeable: Mapping[str, set[str]], *, calibrated: bool
    ) -> None:
        """Let an `OperatorNode` follow the bag.

        Args:
            found: What a first pass saw of the bag.
            changeable: By node, the parameters that recorded changes may set.
            calibrated: Whether the task's usual calibration goals can be left out.
        """
        self._changeable = changeable
        for namespace in self._namespaces:
            spec = NodeSpec(OperatorNode.__module__, namespace=namespace)
            self._operators[namespace] = self._sandbox.admit(spec, {}, OperatorNode)
        for topic, (namespace, service) in self._switches.items():
            if service == "arm" and topic not in self._bag.topics:
                self._operators[namespace].switch(service, on=True)
        if found.goal_topics.isdisjoint(self._actions):
            for goal in self._graph.goals:
                if not (calibrated and goal.action.startswith("calibrate_")):
                    self._operators[goal.namespace].send(goal)

    def follow(self, message: Message) -> None:
        """Do what a recorded message shows to have been done."""
        topic = message.topic.name
        if topic in self._switches:
            namespace, service = self._switches[topic]
            state = getattr(self._bag.decode(message), "data", None)
            self._operators[namespace].switch(service, on=state is True)
        elif topic in self._actions:
            self._follow_goal(topic, goal_entry(self._bag.decode(message)))
        elif topic == PARAMETER_EVENTS and self._changeable and self._bag.decode(message):
            self._follow_change(deserialize_message(message.data, ParameterEvent))
        for operator in self._operators.values():
            if isinstance(operator, OperatorNode):
                operator.act()

    def _is_called_by_a_node(self, goal_topic: str) -> bool:
        """Such an action's goals are no intervention: the replayed node sends them again."""
        any_node = next(iter(self._sandbox.members.values()))
        return any_node.count_subscribers(f"{goal_topic.removesuffix(GOALS)}/_action/status") > 0

    def _follow_goal(self, topic: str, entry: Mapping[str, Any]) -> None:
        namespace, action = self._actions[topic]
        operator = self._operators[namespace]
        cancelled = entry.get("event") == "cancel"
        if not isinstance(operator, OperatorNode):
            if cancelled:
                operator.cancel()
        elif cancelled:
            operator.cancel(action)
        else:
            try:
                operator.send(StartingGoal(action, entry["type"], entry["fields"]))
            except (AssertionError, AttributeError, LookupError, TypeError, ValueError):
                self._bag.complain(f"{topic}: a goal does not fit today's action, and was not sent")

    def _follow_change(self, event: ParameterEvent) -> None:
        path = event.node.lstrip("/")
        for change in event.changed_parameters:
            if change.name in self._changeable.get(path, ()):
                self._sandbox.members[path].set_parameters([Parameter.from_parameter_msg(change)])
