"""A job's prompts on the graph: asked on a latched topic, and answered by a service."""

import time
from collections.abc import Callable
from typing import Any

from puzzle_robot import msg
from puzzle_robot.srv import AnswerPrompt, SkipPiece

from puzzle_nodes.job.scanning.supply import NEXT_PIECE
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.prompt import Prompt, Task
from puzzle_nodes.nodes.conversions.messages import point_from, point_message
from puzzle_nodes.nodes.conversions.outcomes import outcome_of
from puzzle_nodes.nodes.runtime.qos import LATCHED
from puzzle_nodes.nodes.runtime.shell import Shell

_LOOK_S = 0.2
_REPEAT_S = 1.0


class RemoteOperator:
    """The job's side."""

    def __init__(self, node: Shell, check_wanted: Callable[[], None]) -> None:
        """`check_wanted` is called while waiting, and may raise `Cancelled`."""
        self._node, self._check_wanted = node, check_wanted
        self._open, self._none_left = 0, False
        self._topic = node.create_publisher(msg.Prompt, "~/prompt", LATCHED)
        self._topic.publish(msg.Prompt())
        self.skips: set[int] = set()
        node.create_service(AnswerPrompt, "~/answer", self._answer)
        node.create_service(SkipPiece, "~/skip", self._skip)

    def ask(self, prompt: Prompt) -> bool:
        message = msg.Prompt(
            id=time.time_ns(),
            task=int(prompt.task),
            text=prompt.text,
            low=point_message(prompt.area.low),
            high=point_message(prompt.area.high),
            shift=point_message(prompt.shift_mm),
        )
        self._open = message.id
        self._topic.publish(message)
        try:
            # The same words for each of a thousand pieces are logged only if nobody answers.
            if prompt.task != Task.LAY_PIECE or not self._answered_within(_REPEAT_S):
                self._node.get_logger().info(f"{prompt.text} Then call job/answer.")
            while not self._answered_within(_LOOK_S):
                self._check_wanted()
        finally:
            self._open = 0
            self._topic.publish(msg.Prompt())
        return not self._none_left

    def _skip(self, request: Any, response: Any) -> Any:
        self.skips.add(max(NEXT_PIECE, request.id))
        return response

    def _answered_within(self, seconds: float) -> bool:
        return self._node.wait_until(lambda: not self._open, seconds)

    def _answer(self, request: Any, response: Any) -> Any:
        if self._open and request.id in (0, self._open):
            self._none_left, self._open = request.none_left, 0
            self._node.notify()
        else:
            response.outcome = outcome_of(BadInput("the job is not waiting for that"))
        return response


class Attending:
    """The side of a node that carries prompts out. Each is done once, and answered until heard."""

    def __init__(self, node: Shell, carry_out: Callable[[Prompt], bool]) -> None:
        self._carry_out, self._done = carry_out, 0
        self._unheard: Any = None
        self._client = node.create_client(AnswerPrompt, "job/answer")
        node.create_subscription(msg.Prompt, "job/prompt", self._hear, LATCHED)
        node.every(_REPEAT_S, self._answer)

    def _hear(self, message: msg.Prompt) -> None:
        if message.task == msg.Prompt.NONE:
            self._unheard = None
        elif message.id != self._done:
            area = Box(point_from(message.low), point_from(message.high))
            prompt = Prompt(Task(message.task), message.text, area, point_from(message.shift))
            self._done, more = message.id, self._carry_out(prompt)
            self._unheard = AnswerPrompt.Request(id=message.id, none_left=not more)
            self._answer()

    def _answer(self) -> None:
        if self._unheard and self._client.service_is_ready():
            self._client.call_async(self._unheard)
