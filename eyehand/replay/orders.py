"""What was done to a recorded graph from outside: arming, stops, goals and new parameters."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message

from eyehand.bags.reader import Bag, Message
from eyehand.replay.rebuild import GUARD
from eyehand.replay.sandbox import Sandbox
from eyehand.replay.stand_in import StandIn
from eyehand.replay.survey import BagSurvey, goal_entry
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal
from eyehand_core.ros.goal_log import GOALS

PARAMETER_EVENTS = "/parameter_events"
# The service behind each state that the guard publishes.
SWITCHES = {f"{GUARD}/armed": "arm", f"{GUARD}/stopped": "stop"}


class Orders:
    """Give `follow` the messages of `topics`.

    A lock-step run's own `autostart` is run again, and so acts at the very same points. For any
    other bag a stand-in does what the bag shows, and what `autostart` would if it shows nothing.
    """

    def __init__(self, bag: Bag, sandbox: Sandbox, graph: Graph) -> None:
        self._bag, self._sandbox, self._graph = bag, sandbox, graph
        self._spaces = [node.namespace for node in graph.nodes if node.name == GUARD]
        self._operators: dict[str, Any] = {}
        self._changeable: Mapping[str, set[str]] = {}
        self._guards: dict[str, tuple[str, str]] = {}
        self._actions: dict[str, tuple[str, str]] = {}
        guard = next(iter(sandbox.members.values()))
        for name, port in sandbox.outputs.items():
            space = next((s for s in self._spaces if port.ours.startswith(f"/{s}")), "")
            action = port.ours.removeprefix(f"/{space}").removesuffix(GOALS).lstrip("/")
            status = f"{port.private.removesuffix(GOALS)}/_action/status"
            if action in SWITCHES:
                self._guards[name] = space, SWITCHES[action]
            # An action that one of the nodes calls is that node's business.
            elif name.endswith(GOALS) and not guard.count_subscribers(status):
                self._actions[name] = space, action

    @property
    def topics(self) -> set[str]:
        """The topics that tell of orders."""
        return {*self._guards, *self._actions, PARAMETER_EVENTS}

    @property
    def refusals(self) -> list[str]:
        """Why a guard is not armed that should be."""
        return [operator.refusal for operator in self._operators.values() if operator.refusal]

    def use_autostart(self, parameters: Mapping[str, Mapping[str, Any]]) -> None:
        """Leave all but cancelling to `autostart`."""
        self._guards = {}
        for spec in self._graph.members(simulated=False, autostart=True)[len(self._graph.nodes) :]:
            self._operators[spec.namespace] = self._sandbox.admit(spec, parameters[spec.path])

    def use_stand_in(
        self, found: BagSurvey, changeable: Mapping[str, set[str]], *, calibrated: bool
    ) -> None:
        """Follow the bag. `changeable` names, by node, the parameters that its changes may set."""
        self._changeable = changeable
        for space in self._spaces:
            spec = NodeSpec(StandIn.__module__, namespace=space)
            self._operators[space] = self._sandbox.admit(spec, {}, StandIn)
        for name, (space, service) in self._guards.items():
            if service == "arm" and name not in self._bag.topics:
                self._operators[space].switch(service, on=True)
        if found.goal_topics.isdisjoint(self._actions):
            for goal in self._graph.goals:
                if not (calibrated and goal.action.startswith("calibrate_")):
                    self._operators[goal.namespace].send(goal)

    def follow(self, message: Message) -> None:
        """Do what a recorded message shows to have been done."""
        name = message.topic.name
        if name in self._guards:
            (space, service), state = self._guards[name], self._bag.decode(message)
            self._operators[space].switch(service, on=getattr(state, "data", None) is True)
        elif name in self._actions:
            self._follow_goal(name, goal_entry(self._bag.decode(message)))
        elif name == PARAMETER_EVENTS and self._changeable and self._bag.decode(message):
            self._follow_change(deserialize_message(message.data, ParameterEvent))
        for operator in self._operators.values():
            if isinstance(operator, StandIn):
                operator.act()

    def _follow_goal(self, topic: str, entry: Mapping[str, Any]) -> None:
        space, action = self._actions[topic]
        operator, cancel = self._operators[space], entry.get("event") == "cancel"
        if not isinstance(operator, StandIn):
            if cancel:
                operator.cancel()
        elif cancel:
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
