"""The side of a node that carries a job's prompts out."""

from collections.abc import Callable
from typing import Any

from puzzle_robot import msg
from puzzle_robot.srv import AnswerPrompt

from puzzle_nodes.model.robot.prompt import Prompt
from puzzle_nodes.nodes.conversions.job_status import prompt_from
from puzzle_nodes.nodes.runtime.qos import LATCHED
from puzzle_nodes.nodes.runtime.shell import Shell

_REPEAT_S = 1.0


class Attending:
    """Each prompt is carried out once, and answered until that is heard."""

    def __init__(self, node: Shell, carry_out: Callable[[Prompt], bool]) -> None:
        self._carry_out, self._done = carry_out, 0
        self._unheard: Any = None
        self._client = node.create_client(AnswerPrompt, "job/answer")
        node.create_subscription(msg.Prompt, "job/prompt", self._hear, LATCHED)
        node.every(_REPEAT_S, self._answer)

    def _hear(self, message: msg.Prompt) -> None:
        if not (prompt := prompt_from(message)):
            self._unheard = None
        elif prompt.id != self._done:
            self._done, more = prompt.id, self._carry_out(prompt.asked)
            self._unheard = AnswerPrompt.Request(id=prompt.id, none_left=not more)
            self._answer()

    def _answer(self) -> None:
        if self._unheard and self._client.service_is_ready():
            self._client.call_async(self._unheard)
