import time

import pytest

from counting import CountingError
from counting.web.lanes import MAX_SLOW_JOBS, CancelledError, Job, Lanes


def endless(progress):
    while True:
        progress("Looking", 1, 64)
        time.sleep(0.01)


def finished(lanes, work, slow):
    job = Job()
    list(lanes.follow(job, work, slow))
    return job.answer.result()


def test_slow_jobs_never_hold_up_a_quick_one_and_stop_when_left():
    lanes, jobs = Lanes(), [Job() for _ in range(MAX_SLOW_JOBS)]
    followers = [lanes.follow(job, endless, slow=True) for job in jobs]
    assert [next(follower)["stage"] for follower in followers].count("Looking") == 1
    assert finished(lanes, lambda progress: 24, slow=False) == 24
    with pytest.raises(CountingError, match="busy with slow counts"):
        finished(lanes, endless, slow=True)
    for follower, job in zip(followers, jobs, strict=True):
        follower.close()
        assert isinstance(job.answer.exception(), CancelledError)


def test_jobs_that_turn_out_slow_leave_the_quick_lane(monkeypatch):
    monkeypatch.setattr("counting.web.lanes.QUICK_SECONDS", 0)
    lanes = Lanes()
    followers = [lanes.follow(Job(), endless, slow=False) for _ in range(4)]
    for follower in followers:
        next(follower)
    assert finished(lanes, lambda progress: 24, slow=False) == 24
    for follower in followers:
        follower.close()
