"""What all nodes share: one thread for callbacks, and one worker for anything slow.

Blocking in a callback would hang the node, and a multi-threaded executor burns CPU.
"""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from rclpy.task import Future
from std_srvs.srv import Trigger

from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault, PuzzleError
from puzzle_nodes.model.progress import Progress, now_and_then
from puzzle_nodes.model.robot.settings import Settings, allowed
from puzzle_nodes.nodes.conversions.outcomes import outcome_of, raise_for
from puzzle_nodes.nodes.runtime.health import PERIOD_S, Health
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag

_Settings = TypeVar("_Settings", bound=Settings)

PATIENCE_S = 60.0
"""How long another node may take to appear, or to do a small thing. It is wall time."""

_POLL_S = 0.05
_FIRST_RETRY_S = 5.0
_CLOSING_S = 2.0


class Shell(Node):
    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()
    """The classes whose fields are the node's parameters."""
    COUNTS: ClassVar[tuple[str, ...]] = ()
    """What it counts for /diagnostics."""

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name)
        self.stopping = stopping
        self.exit_status = 0
        self.health = Health(self, (*self.COUNTS, "retries"))
        self.every(PERIOD_S, self.health.report)
        self.concurrent = ReentrantCallbackGroup()
        """For callbacks that await the worker, so that they hold up no others."""
        self._changed = threading.Condition()
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def start(self) -> None:
        """Begin any work of the node's own. The executor is attached by now."""

    def close(self) -> None:
        self._tasks.put(None)
        self._worker.join(_CLOSING_S)

    def settings(self, kind: type[_Settings]) -> _Settings:
        """Declare a parameter for each field of a settings class, and return their values."""
        values = {}
        for entry in fields(kind):
            descriptor = ParameterDescriptor(description=entry.metadata["about"], read_only=True)
            if within := entry.metadata["within"]:
                low, high = map(type(entry.default), within)
                if isinstance(entry.default, int):
                    descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
                else:
                    limits = FloatingPointRange(from_value=low, to_value=high)
                    descriptor.floating_point_range = [limits]
            try:
                parameter = self.declare_parameter(entry.name, entry.default, descriptor)
            except ParameterException as error:
                decimal = ", with a decimal point" if isinstance(entry.default, float) else ""
                raise BadInput(f"{entry.name} must be {allowed(entry)}{decimal}") from error
            values[entry.name] = parameter.value
        return kind(**values)

    def undeclared(self) -> set[str]:
        """Return the parameters that this node was given and does not have."""
        return {name for name in self._parameter_overrides if not self.has_parameter(name)}

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Call back at this period of wall time, since simulated time can stand still."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def in_worker(self, work: Callable[[], Any]) -> Future:
        """Queue some work, and return a future for a callback to await."""
        future = Future(executor=self.executor)

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:  # whoever awaits the future gets it
                if isinstance(error, PuzzleError) and self.stopping.is_set():
                    return  # the executor has stopped, so nobody awaits it
                future.set_exception(error)
            self.executor.wake()

        self._tasks.put(run)
        return future

    def in_background(self, work: Callable[[], None]) -> None:
        """Queue some work that nobody awaits. If it fails, the process ends with its error."""
        self.in_worker(work).add_done_callback(lambda future: future.result())

    def subscribe(self, kind: Any, topic: str, handle: Callable[[Any], None], qos: Any) -> None:
        """Handle a topic's messages on the worker, in order."""
        self.create_subscription(
            kind, topic, lambda message: self.in_background(lambda: handle(message)), qos
        )

    def serve(self, kind: Any, name: str, answer: Callable[[Any, Any], None]) -> None:
        """Offer a service. `answer` fills in the response, on the worker, or raises its outcome."""

        async def callback(request: Any, response: Any) -> Any:
            try:
                await self.in_worker(lambda: answer(request, response))
            except PuzzleError as error:
                response.outcome = outcome_of(error)
                self.health.warn(str(error))
            return response

        self.create_service(kind, name, callback, callback_group=self.concurrent)

    def trigger(self, name: str, act: Callable[[], None]) -> None:
        """Offer a service that acts at once, whatever the worker is doing. It must not block."""

        def callback(request: Any, response: Any) -> Any:
            try:
                act()
                response.success = True
            except PuzzleError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, callback)

    def notify(self, *_: object) -> None:
        """Wake a worker that is in `wait_for`."""
        with self._changed:
            self._changed.notify_all()

    def check_running(self) -> None:
        if self.stopping.is_set():
            raise Cancelled("the node is shutting down")

    def logged_progress(self, clock: Callable[[], float] = time.monotonic) -> Progress:
        """Return a `Progress` that logs now and then, and ends the work when the node stops."""
        log = now_and_then(lambda line: self.get_logger().info(line), clock)

        def progress(stage: str, done: int, total: int) -> None:
            self.check_running()
            log(stage, done, total)

        return progress

    def wait_until(self, ready: Callable[[], object], timeout_s: float) -> bool:
        """Block the worker until something is true. Return whether it came true in time."""
        deadline = time.monotonic() + timeout_s
        with self._changed:
            while not ready():
                self.check_running()
                if time.monotonic() > deadline:
                    return False
                self._changed.wait(_POLL_S)
        return True

    def wait_for(self, ready: Callable[[], object], what: str) -> None:
        if not self.wait_until(ready, PATIENCE_S):
            raise MachineFault(f"waited {PATIENCE_S:g} s in vain for {what}")

    def wait_for_reader(self, publisher: Any, reader: str) -> None:
        """Wait until that node hears a topic. What is sent before then is lost."""

        def heard() -> bool:
            # A viewer or a recorder may be matched first, so a count alone proves nothing.
            known = self.get_subscriptions_info_by_topic(publisher.topic_name)
            named = any(endpoint.node_name == reader for endpoint in known)
            volatile = DurabilityPolicy.VOLATILE
            suited = sum(endpoint.qos_profile.durability == volatile for endpoint in known)
            return named and publisher.get_subscription_count() >= max(1, suited)

        self.wait_for(heard, f"{reader} to subscribe to {publisher.topic_name}")

    def call(self, client: Any, request: Any) -> Any:
        """Call a service from the worker, and raise its outcome if that is a failure.

        DDS can lose a reply, so the request is repeated for as long as the service is there.
        """
        sent: list[Future] = []
        wait_s = _FIRST_RETRY_S
        try:
            while not any(future.done() for future in sent):
                self.wait_for(client.service_is_ready, f"the service {client.srv_name}")
                self.health.count("retries", bool(sent))
                sent.append(client.call_async(request))
                sent[-1].add_done_callback(self.notify)
                self.wait_until(lambda: any(future.done() for future in sent), wait_s)
                wait_s = min(2 * wait_s, PATIENCE_S)
            response = next(future for future in sent if future.done()).result()
        finally:
            for future in sent:
                client.remove_pending_request(future)
        if hasattr(response, "outcome"):
            raise_for(response.outcome)
        return response

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            task()


class Latest:
    """The last message on a topic."""

    def __init__(
        self,
        node: Shell,
        kind: Any,
        topic: str,
        qos: Any,
        on_message: Callable[[Any], None] = lambda _: None,
    ) -> None:
        self._on_message = on_message
        self.message: Any = None
        self._node, self._topic = node, topic
        node.create_subscription(kind, topic, self._keep, qos)

    def wait(self) -> Any:
        """Return it, on the worker, as soon as there is one."""
        self._node.wait_for(lambda: self.message is not None, f"a message on {self._topic}")
        return self.message

    def _keep(self, message: Any) -> None:
        self._on_message(message)
        self.message = message
        self._node.notify()
