"""The topics on which the job node says how the job stands."""

import math
import threading

from builtin_interfaces.msg import Duration
from puzzle_robot.msg import JobStatus, Prompt, TableMap
from std_msgs.msg import Bool

from puzzle_nodes.job.status import Status
from puzzle_nodes.model.robot.prompt import Task
from puzzle_nodes.nodes.conversions.job_status import prompt_message, status_message, table_message
from puzzle_nodes.nodes.runtime.qos import LAST_WORD, LATCHED, STREAM
from puzzle_nodes.nodes.runtime.shell import Shell

_HEARTBEAT_S, _UNANSWERED_S = 0.25, 1.0


class StatusTopics:
    def __init__(self, node: Shell) -> None:
        self._node, self._lock = node, threading.RLock()
        self._heartbeat = node.create_publisher(Bool, "~/heartbeat", STREAM)
        self._unfinished = node.create_publisher(Bool, "~/unfinished", LATCHED)
        self._time_left = node.create_publisher(Duration, "~/time_left", LATCHED)
        self._prompt = node.create_publisher(Prompt, "~/prompt", LATCHED)
        self._table = node.create_publisher(TableMap, "~/table", LATCHED)
        self._job = node.create_publisher(JobStatus, "~/status", LATCHED)
        self._status: Status | None = None
        self._table_due, self._overdue, self._logged = False, 0, 0
        node.every(_HEARTBEAT_S, self._beat)
        node.every(_UNANSWERED_S, self._log_unanswered)

    def publish(self, status: Status) -> None:
        """Publish what has changed. While a job runs, the map waits for the next heartbeat."""
        with self._lock:
            old, self._status = self._status, status
            self._table_due |= not old or (old.belief, old.skipped) != (
                status.belief,
                status.skipped,
            )
            if not old or (old.state, old.skipped) != (status.state, status.skipped):
                self._beat()
            if not old or (old.busy and not status.busy):
                self._unfinished.publish(Bool(data=status.unfinished))
            if not old or old.prompt != status.prompt:
                self._prompt.publish(prompt_message(status.prompt))
                # The same words for each of a thousand pieces are logged only if nobody answers.
                if status.prompt and status.prompt.asked.task != Task.LAY_PIECE:
                    self._overdue = status.prompt.id
                    self._log_unanswered()
            if not old or status_message(old) != status_message(status):
                self._job.publish(status_message(status))
            if old and status.left_s and status.left_s != old.left_s:
                self._time_left.publish(Duration(sec=math.ceil(status.left_s)))

    def flush(self) -> None:
        self._job.wait_for_all_acked(LAST_WORD)

    def _beat(self) -> None:
        with self._lock:
            self._heartbeat.publish(Bool(data=bool(self._status and self._status.busy)))
            if self._status and self._table_due:
                self._table_due = False
                self._table.publish(table_message(self._status))

    def _log_unanswered(self) -> None:
        with self._lock:
            if prompt := self._status and self._status.prompt:
                if self._logged != prompt.id == self._overdue:
                    self._logged = prompt.id
                    self._node.get_logger().info(f"{prompt.asked.text} Then call job/answer.")
                self._overdue = prompt.id
