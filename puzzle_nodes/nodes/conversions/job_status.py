"""A job's status as the messages of its topics, and back."""

from dataclasses import replace

from puzzle_robot import msg

from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.status import OpenPrompt, State, Status
from puzzle_nodes.job.watcher import Belief
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.robot.prompt import Prompt, Task
from puzzle_nodes.nodes.conversions.messages import (
    flat_poses,
    packed,
    point_from,
    point_message,
    poses_from,
)
from puzzle_nodes.nodes.conversions.outcomes import outcome_of

_STATES = {
    msg.JobStatus.IDLE: State.IDLE,
    msg.JobStatus.RUNNING: State.RUNNING,
    msg.JobStatus.COMPLETE: State.COMPLETE,
    msg.JobStatus.PARTIAL: State.PARTIAL,
    msg.JobStatus.STOPPED: State.STOPPED,
}
_CODES = {state: code for code, state in _STATES.items()} | {State.PAUSED: msg.JobStatus.RUNNING}
_PAUSED = "Paused"
"""The stage of a job that is."""


def status_message(status: Status) -> msg.JobStatus:
    return msg.JobStatus(
        state=_CODES[status.state],
        stage=_PAUSED if status.state == State.PAUSED else status.stage,
        done=status.done,
        total=status.total,
        laid=status.laid,
        holding=status.holding,
        summary="" if status.error else status.message,
        outcome=outcome_of(status.error) if status.error else msg.Outcome(),
    )


def status_from(job: msg.JobStatus, table: msg.TableMap) -> Status:
    state = State.PAUSED if job.stage == _PAUSED else _STATES[job.state]
    status = Status(
        state, job.stage, job.done, job.total, message=job.summary or job.outcome.message
    )
    belief = Belief(
        dict(zip(table.pieces, poses_from(table.poses), strict=True)),
        dict(zip(table.section, poses_from(table.places), strict=True)),
        frozenset(table.laid),
        list(table.queue),
        {n: Trouble[name] for n, name in zip(table.troubled, table.troubles, strict=True)},
    )
    return replace(status, belief=belief if table.mapped else None, skipped=set(table.skipped))


def table_message(status: Status) -> msg.TableMap:
    belief = status.belief or Belief()
    return msg.TableMap(
        mapped=status.belief is not None,
        pieces=packed(list(belief.poses), "I"),
        poses=flat_poses(belief.poses.values()),
        section=packed(list(belief.places), "I"),
        places=flat_poses(belief.places.values()),
        laid=packed(sorted(belief.laid), "I"),
        queue=packed(belief.queue, "I"),
        troubled=packed(list(belief.troubles), "I"),
        troubles=[why.name for why in belief.troubles.values()],
        skipped=packed(sorted(status.skipped), "I"),
    )


def prompt_message(prompt: OpenPrompt | None) -> msg.Prompt:
    if not prompt:
        return msg.Prompt()
    return msg.Prompt(
        id=prompt.id,
        task=int(prompt.asked.task),
        text=prompt.asked.text,
        low=point_message(prompt.asked.area.low),
        high=point_message(prompt.asked.area.high),
        shift=point_message(prompt.asked.shift_mm),
    )


def prompt_from(message: msg.Prompt) -> OpenPrompt | None:
    if message.task == msg.Prompt.NONE:
        return None
    area, shift = Box(point_from(message.low), point_from(message.high)), point_from(message.shift)
    return OpenPrompt(message.id, Prompt(Task(message.task), message.text, area, shift))
