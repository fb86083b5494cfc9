"""What the tests of whole jobs share."""


def assert_finished(job):
    made, joints = job.joints()
    assert job.outcome.complete, job.outcome.summary
    assert (job.seated, made, job.robot.gantry.crashes) == (len(job.stock.pieces), joints, 0)
