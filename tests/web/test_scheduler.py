import time

import pytest

from counting import CountingError
from counting.core.progress import LOOKING
from counting.web.scheduler import MAX_SLOW_TASKS, CancelledError, Scheduler, Task


def endless(progress):
    while True:
        progress(LOOKING, 1, 64)
        time.sleep(0.01)


def finished(scheduler, work, slow, visitor=None):
    job = Task(visitor)
    list(scheduler.follow(job, work, slow))
    return job.answer.result()


def test_slow_jobs_never_hold_up_a_quick_one_and_stop_when_left():
    scheduler, jobs = Scheduler(), [Task() for _ in range(MAX_SLOW_TASKS)]
    followers = [scheduler.follow(job, endless, slow=True) for job in jobs]
    assert [next(follower)["stage"] for follower in followers].count(LOOKING) == 1
    assert finished(scheduler, lambda progress: 24, slow=False) == 24
    with pytest.raises(CountingError, match="busy with slow counts"):
        finished(scheduler, endless, slow=True)
    for follower, job in zip(followers, jobs, strict=True):
        follower.close()
        assert isinstance(job.answer.exception(), CancelledError)


def test_jobs_that_turn_out_slow_leave_the_quick_lane(monkeypatch):
    monkeypatch.setattr("counting.web.scheduler.QUICK_SECONDS", 0)
    scheduler = Scheduler()
    followers = [scheduler.follow(Task(), endless, slow=False) for _ in range(4)]
    for follower in followers:
        next(follower)
    assert finished(scheduler, lambda progress: 24, slow=False) == 24
    for follower in followers:
        follower.close()


def test_one_visitor_cannot_hold_the_slow_lane(monkeypatch):
    monkeypatch.setattr("counting.web.scheduler.TURN_SECONDS", 0.05)
    scheduler = Scheduler()
    followers = [scheduler.follow(Task("greedy"), endless, slow=True) for _ in range(2)]
    for follower in followers:
        next(follower)
    with pytest.raises(CountingError, match="may have 2 slow counts"):
        finished(scheduler, endless, slow=True, visitor="greedy")
    assert finished(scheduler, lambda progress: 24, slow=True, visitor="another") == 24
    for follower in followers:
        follower.close()
