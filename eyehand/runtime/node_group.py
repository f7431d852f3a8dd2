"""Nodes that share one process of a running graph, served as their messages come."""

import os
import time
from collections.abc import Callable
from typing import Any

from rclpy.context import Context
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import TimeReference
from std_msgs.msg import Header

from eyehand.runtime.dispatcher import Dispatcher
from eyehand.runtime.group_clock import GroupClock
from eyehand.runtime.groups import NICENESS, Group, Role
from eyehand.runtime.mailbox import Mailbox
from eyehand.runtime.overruns import OVERRUNS, OverrunWatch
from eyehand_core.ros.base import DIAGNOSTICS_PERIOD, SENSOR
from eyehand_core.ros.cdr import serialize
from eyehand_core.ros.process import CAUGHT_UP
from eyehand_core.ros.rclpy_private import WaitSet
from eyehand_core.ros.stamps import NANOSECONDS, seconds, set_seconds, to_stamp

CLOCK = "/clock"
# A node may add a timer, a client or a service of its own at any time.
WAIT_SET_LIFE_S = 1.0
# How often to look for the work of actions,
OTHER_WORK_PERIOD_S = 0.02
# and for that of the services for parameters, of which each node has seven.
BUILT_IN_SERVICE_PERIOD_S = 0.1


class NodeGroup(Dispatcher):
    """Construct the nodes, `start`, and then call `serve` in a loop."""

    lock_step = False
    quiet_passes = 1  # The wait set notices what a pass has left to do.

    def __init__(self, context: Context, group: Group) -> None:
        super().__init__(context)
        simulated = any(member.parameters.get("use_sim_time") for member in group.members)
        self._spec = group
        self.nanoseconds = 0 if simulated else None
        self._clock = GroupClock(simulated=simulated, free=group.free_clock)
        self._clock_mailbox: Mailbox | None = None
        self._caught_up: Any = None
        """A simulator takes the existence of this publisher to mean that the group is ready."""
        self._progress = Header()
        """The group reports under its first node's name."""
        self._latest_time = 0.0
        self._stands_still_from = 0.0
        """The time of the wall clock from which a missing `/clock` is more than just slow."""
        self._followed_time = 0.0
        """The last `/clock` that has been served."""

    @property
    def time(self) -> float:
        """The nodes' time."""
        return self._clock.now()

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of the nodes' time."""
        self._clock.every(period, callback)

    def defer(self, callback: Callable[[], None]) -> None:
        """Call back once no message waits, and the processes that ours woke have had their turn.

        Linux often queues such a process behind its waker, even while another core is idle.
        """
        super().defer(os.sched_yield)
        super().defer(callback)

    def send(self, publisher: Any, serialized: bytes) -> None:
        """Put a message into DDS. A nice group then lets the processes that it wakes go first."""
        super().send(publisher, serialized)
        if self._spec.role in NICENESS:
            os.sched_yield()

    def start(self) -> None:
        """Connect the nodes."""
        nodes = list(self.nodes.values())
        for node in nodes:
            node.shares_process = len(nodes) > 1
        self.connect()
        self._awaited = [mailbox for boxes in self._mailboxes.values() for mailbox in boxes]
        if self._clock.simulated:
            self._clock_mailbox = Mailbox(self._take_over_clock())
            # It is looked at first, so all that came before a tick is found along with it.
            self._awaited.insert(0, self._clock_mailbox)
        self._watch = OverrunWatch(nodes)
        self._overruns = None
        is_on_the_way_to_the_robot = self._spec.role in (Role.CONTROL, Role.GUARD)
        if is_on_the_way_to_the_robot and self._spec.free_clock:
            self._overruns = nodes[0].create_publisher(TimeReference, OVERRUNS, SENSOR)
        if is_on_the_way_to_the_robot and (self._spec.free_clock or not self._clock.simulated):
            self.every(DIAGNOSTICS_PERIOD, self._watch.report)
        self._renew_wait_set()
        self.every(WAIT_SET_LIFE_S, self._renew_wait_set)
        self.every(OTHER_WORK_PERIOD_S, self._look_for_actions)
        self.every(BUILT_IN_SERVICE_PERIOD_S, self._look_for_other_work)

    def serve(self, longest: float) -> None:
        """Wait so many seconds at most for work, and do it."""
        if self._clock.simulated and not self._caught_up:
            self._announce_when_ready()
        self._serve_once(min(longest, self._clock.until_next_timer()))
        if self._clock.tick_time != self._followed_time:
            self._follow_clock()
            self._stands_still_from = time.monotonic() + BUILT_IN_SERVICE_PERIOD_S
        elif self._clock.simulated and time.monotonic() > self._stands_still_from:
            self._look_for_other_work()  # The clock stands still, and its timers with it.
            self.settle()

    def _announce_when_ready(self) -> None:
        node = next(iter(self.nodes.values()))
        known = node.get_node_names_and_namespaces()
        if {f"{namespace}/{name}".strip("/") for name, namespace in known} >= set(self._spec.peers):
            self._progress.frame_id = node.get_fully_qualified_name()
            self._caught_up = node.create_publisher(Header, CAUGHT_UP, SENSOR)

    def _serve_once(self, longest: float) -> None:
        kept = [mailbox for mailbox in self._awaited if mailbox.kept]
        places, executor_has_work = self._wait_set.wait(0.0 if kept else longest)
        due_at = time.time()
        self._watch.begin()
        arrivals = self._take(kept + [self._awaited[place] for place in places])
        for letter, mailbox in arrivals:
            if mailbox is self._clock_mailbox:
                tick = mailbox.read(letter).clock
                self._clock.tick(seconds(tick), letter.received_at)
                self._set_clocks(round(self._clock.tick_time * NANOSECONDS))
        self._notice_jump_back()
        for letter, mailbox in arrivals:
            if mailbox is not self._clock_mailbox:
                mailbox.deliver(mailbox.read(letter))
                self._deliver_published()
        self._clock.fire_timers()
        self._awake |= executor_has_work
        self.settle()
        if arrivals:
            first, _ = arrivals[0]
            due_at = first.received_at
        overrun = self._watch.end(due_at)
        if overrun and self._overruns:
            header = Header(stamp=to_stamp(overrun.start))
            end = to_stamp(overrun.end)
            self._overruns.publish(TimeReference(header=header, time_ref=end, source=overrun.cause))

    def _notice_jump_back(self) -> None:
        now = self._clock.tick_time if self._clock.simulated else self.time
        if now < self._latest_time:
            self._clock.restart_timers()
            for node in self.nodes.values():
                node.reset()
        self._latest_time = now

    def _follow_clock(self) -> None:
        """Tell a simulator that waits that the nodes have caught up."""
        self._followed_time = self._clock.tick_time
        if self._caught_up and not self._spec.free_clock:
            set_seconds(self._progress.stamp, self._followed_time)
            self._caught_up.publish(serialize(self._progress))

    def _take_over_clock(self) -> Any:
        """Return one subscription to `/clock` in place of the one that rclpy gives each node."""
        for node in self.nodes.values():
            for subscription in list(node.subscriptions):
                if subscription.msg_type is Clock and subscription.callback_group is not self.group:
                    node.destroy_subscription(subscription)
        return node.create_subscription(
            Clock, CLOCK, lambda _: None, SENSOR, callback_group=self.group
        )

    def _renew_wait_set(self) -> None:
        subscriptions = [mailbox.subscription for mailbox in self._awaited]
        nodes = self.nodes.values()
        self._wait_set = WaitSet(
            nodes, subscriptions, self.group, with_actions=False, with_built_in_services=False
        )
        self._actions = WaitSet(nodes, [], self.group, with_built_in_services=False)
        self._other_work = WaitSet(nodes, [], self.group)

    def _look_for_actions(self) -> None:
        if self._actions.has_actions:
            _, executor_has_work = self._actions.wait(0.0)
            self._awake |= executor_has_work

    def _look_for_other_work(self) -> None:
        self._set_rclpy_clocks()
        _, executor_has_work = self._other_work.wait(0.0)
        self._awake |= executor_has_work

    def _run_task(self, task: Any, node: Any) -> bool:
        """A coroutine that goes on belongs to no node, so it is put down to the last to wake."""
        node = node or max(self.nodes.values(), key=lambda each: each.woke_at)
        started = time.perf_counter()
        try:
            return super()._run_task(task, node)
        except Exception as error:
            if not node.shares_process:
                raise
            node.fail(error)
            return True
        finally:
            node.busy_time += time.perf_counter() - started
