import sys

import pytest

from support.system import wait_for
from watchnext.errors import WatchnextError
from watchnext_cli.servers.process import Process
from watchnext_cli.supervisor import ATTEMPTS, STEADY_SECONDS, Child


def shell_child(script):
    process = Process("worker", ["/bin/sh", "-c", script])
    process.launch()
    return Child(process, launched_at=0)


def pause_after_its_end(child):
    """Tend it through one restart, on a clock of our own."""
    wait_for(lambda: not child.process.running())
    now = child.launched_at
    child.tend(now, system_ready=True)
    pause = child.restart_at - now
    child.tend(now + pause, system_ready=True)
    return pause


def test_a_child_that_can_never_start_is_given_up():
    child = shell_child("exit 3")
    for _ in range(ATTEMPTS - 1):
        pause_after_its_end(child)
    with pytest.raises(WatchnextError, match="Giving up: worker exited with 3"):
        pause_after_its_end(child)


def test_a_child_killed_from_outside_is_restarted_ever_more_slowly():
    child = shell_child("kill -9 $$")
    assert [pause_after_its_end(child) for _ in range(8)] == [0.25, 0.5, 1, 2, 4, 8, 15, 15]


@pytest.mark.parametrize("system_ready", [True, False])
def test_only_a_child_that_has_worked_is_kept_through_failures(system_ready):
    child = shell_child("exec sleep 60")
    child.tend(STEADY_SECONDS, system_ready)
    child.process.command = [sys.executable, "-c", "raise SystemExit(1)"]
    child.process.kill()
    try:
        pauses = [pause_after_its_end(child) for _ in range(ATTEMPTS + 2)]
    except WatchnextError:
        pauses = []
    assert bool(pauses) == system_ready
