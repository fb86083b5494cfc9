"""The one controller of the terminal, the page and the graph."""

from types import SimpleNamespace

import pytest

from puzzle_nodes.job.controller import Controller
from puzzle_nodes.job.job import Outcome
from puzzle_nodes.job.state.trouble import Trouble
from puzzle_nodes.job.status import State
from puzzle_nodes.job.watcher import Belief, Watcher
from puzzle_nodes.model.errors import BadInput, Cancelled, MachineFault
from puzzle_nodes.model.plane.pose import Box
from puzzle_nodes.model.progress import no_progress, now_and_then
from puzzle_nodes.model.robot.prompt import Prompt, Task

DONE = Outcome(True, "Done.")


def begun(changed=lambda status: None):
    brakes = SimpleNamespace(pause=lambda: None, resume=lambda: None, stop=lambda: None)
    controller = Controller(brakes, lambda: True, changed)
    controller.begin()
    return controller


def test_a_pause_does_not_count_towards_the_time_left(monkeypatch):
    now, lines = [100.0], []
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    controller = begun()

    def job(progress, watcher):
        progress("Assembling", 0, 21)
        now[0] += 4
        controller.pause()
        now[0] += 30
        controller.pause()
        controller.resume()
        progress("Assembling", 4, 21)
        assert controller.status.left_s == 17
        return DONE

    controller.run(job, now_and_then(lines.append, controller.clock), Watcher())
    assert lines == ["Assembling: 4 of 21, about 0:00:17 left"]


def test_a_skip_takes_the_next_piece_as_soon_as_there_is_one_and_can_be_undone():
    controller = begun()

    def job(progress, watcher):
        assert controller.skip() is None
        watcher.believed(Belief(laid={1}, queue=[7, 3, 5]))
        assert (controller.skips, controller.skip(), controller.status.next_piece) == ({7, 3}, 3, 5)
        controller.unskip(7)
        assert (controller.status.left, controller.status.next_piece) == ({3: Trouble.SKIPPED}, 7)
        with pytest.raises(BadInput, match="laid already"):
            controller.skip(1)
        with pytest.raises(BadInput, match="not been skipped"):
            controller.unskip(5)
        return DONE

    assert controller.run(job, no_progress, Watcher()) == DONE


@pytest.mark.parametrize("verb", ["pause", "resume", "stop", "skip"])
def test_nothing_is_kept_for_later_when_no_job_runs(verb):
    controller = begun()
    with pytest.raises(BadInput, match="a job is running"):
        controller.begin()
    controller.run(lambda progress, watcher: DONE, no_progress, Watcher())
    with pytest.raises(BadInput, match="no job is running"):
        getattr(controller, verb)()
    assert controller.status.state == State.COMPLETE


@pytest.mark.parametrize("at", ["a prompt", "a pause", "a move"])
def test_a_stop_ends_the_job_whatever_it_waits_for(at):
    controller = begun(lambda status: status.prompt and controller.stop())

    def job(progress, watcher):
        if at == "a prompt":
            controller.ask(Prompt(Task.LAY_PIECE, "Lay one.", Box(0j, 0j)))
        controller.pause()
        controller.stop()
        if at == "a pause":
            progress("Scanning", 1, 2)
        raise MachineFault("the machine must be homed first")

    with pytest.raises(Cancelled, match="the job was stopped"):
        controller.run(job, no_progress, Watcher())
    status = controller.status
    assert (status.state, status.prompt, status.unfinished) == (State.STOPPED, None, True)
