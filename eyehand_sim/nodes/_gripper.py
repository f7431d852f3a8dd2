"""A gripper driver's action and states, in front of a simulated gripper."""

from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from sensor_msgs.msg import JointState

from eyehand_core.nodes.gripper_adapter import OWN_STATES, gripper_action, gripper_controller
from eyehand_core.robot import load_robot
from eyehand_core.ros.actions import RESULT_LIFE
from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import set_seconds
from eyehand_core.ros.joints import driver_names
from eyehand_sim.imitation import Imitation

# The stock controller's 0.01 is meant for radians, and would be most of a finger's travel.
GOAL_TOLERANCE_M = 0.001
# The stock controller's defaults: a joint that is slower than this for so long has stalled.
STALL_SPEED_M_S = 0.001
STALL_TIME_S = 1.0


class GripperServer:
    """A goal replaces the last, or waits its turn. A stall aborts it and keeps its command.

    `command` takes the joint's target, and `measure` returns its position and speed.
    """

    def __init__(
        self,
        node: Node[Any],
        imitation: Imitation,
        command: Callable[[float], None],
        measure: Callable[[], tuple[float, float]],
    ) -> None:
        self._node = node
        self._command = command
        self._measure = measure
        self._preempts = imitation.gripper_preempts
        self._action_type = gripper_action(imitation.gripper_type)
        # The goals that have not ended, oldest first.
        self._goals: deque[Any] = deque()
        self._newest: Any = None
        ActionServer(
            node,
            self._action_type,
            imitation.gripper_action,
            self._execute,
            goal_callback=self._judge,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=RESULT_LIFE,
        )
        if imitation.gripper_rate:
            robot = load_robot(node.settings.robot)
            joints = robot.controllers[gripper_controller(robot)].joints
            self._state = JointState(name=driver_names(node, joints))
            self._states = node.advertise(JointState, OWN_STATES)
            node.every(1 / imitation.gripper_rate, self._publish_state)

    def _publish_state(self) -> None:
        position, _ = self._measure()
        self._state.position = [position]
        set_seconds(self._state.header.stamp, self._node.now())
        self._states.publish(self._state)

    @staticmethod
    def _judge(request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if len(_positions(request)) == 1 else GoalResponse.REJECT

    async def _execute(self, handle: Any) -> Any:
        self._goals.append(handle)
        if not self._preempts:
            await self._node.until(lambda: self._goals[0] is handle)
        result = await self._move(handle)
        self._goals.remove(handle)
        if handle.is_cancel_requested:
            position, _ = self._measure()
            self._command(position)
            handle.canceled()
        elif result.reached_goal:
            handle.succeed()
        else:
            handle.abort()
        self._node.wake()
        return result

    async def _move(self, handle: Any) -> Any:
        """Command a goal's position, and return its result once the motion is over."""
        node = self._node
        result = self._action_type.Result()
        [target] = _positions(handle.request)
        moved_at = node.now()
        self._command(target)

        def is_over() -> bool:
            nonlocal moved_at
            position, speed = self._measure()
            if abs(speed) > STALL_SPEED_M_S:
                moved_at = node.now()
            result.reached_goal = abs(position - target) < GOAL_TOLERANCE_M
            result.stalled = node.now() > moved_at + STALL_TIME_S
            replaced = self._preempts and self._newest is not handle
            return result.reached_goal or result.stalled or replaced or handle.is_cancel_requested

        self._newest = handle
        await node.until(is_over)
        return result


def _positions(request: Any) -> list[float]:
    position = request.command.position
    return [position] if isinstance(position, float) else list(position)
