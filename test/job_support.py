"""What the tests of whole jobs share."""

from puzzle_nodes.job.state.job_state import JobState
from puzzle_nodes.machine.calibration_file import read_calibration

from support import ROOT

UNFINISHED = JobState(calibration=read_calibration(ROOT / "test/released/0.3/calibration.json"))


def assert_finished(job):
    made, joints = job.joints()
    assert job.outcome.complete, job.outcome.summary
    assert (job.seated, made, job.robot.gantry.crashes) == (len(job.stock.pieces), joints, 0)
