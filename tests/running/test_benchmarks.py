"""The benchmarks' verdicts, on made-up figures."""

import math

import pytest
from benchmarks import targets
from benchmarks.figures import Figure, Target
from benchmarks.report import Report

NARROW_PLAYLIST = "playlist" + targets.NARROW


def verdicts(site, what, value, unit=""):
    """After ml-100k and 1m on a host as quick as the stated one, and with 10m on one half as quick."""
    known = targets.Targets()
    for earlier in [
        ("ml-100k", targets.EMPTY_ROUTE, 69),
        ("ml-100k", targets.PLAIN_RATE, 2000),
        ("ml-100k", targets.PLAIN_BYTES, 1000),
        ("ml-100k", "playlist", 2000),
        ("1m", targets.EMPTY_ROUTE, 69),
        ("1m", "home", 1000),
        ("1m", "rebuild", 10),
        ("10m", targets.EMPTY_ROUTE, 138),
    ]:
        known.judge(earlier[0], Figure(*earlier[1:], ""))
    marks = known.judge(site, Figure(what, value, unit))
    return [mark.verdict(value) for mark in marks if isinstance(mark, Target)]


@pytest.mark.parametrize(
    ("site", "what", "just_met", "just_missed"),
    [
        ("ml-100k", "playlist", 1400, 1399),
        ("ml-100k", "related", 4400, 4399),
        ("ml-100k", targets.REDIS_BYTES, 200, 201),
        ("ml-100k", NARROW_PLAYLIST, 1000, 999),
        ("1m", targets.BATCHES, 25_000, 24_999),
        ("1m", targets.REDIS_BYTES, 199, 201),
        ("10m", "playlist", 500, 499),
        ("10m", "home", 250, 249),
        ("10m", "rebuild", 240, 241),
        ("10m", targets.TRAINING_MEMORY, 8, 8.1),
        ("10m", f"{targets.FRESHNESS}, p95", 49, 51),
    ],
)
def test_a_verdict_turns_at_the_target(site, what, just_met, just_missed):
    unit = targets.LIST_UNIT if what == "home" else ""
    assert verdicts(site, what, just_met, unit) == ["met"]
    assert verdicts(site, what, just_missed, unit) == ["missed"]


def test_each_of_two_targets_has_its_verdict():
    assert verdicts("ml-100k", targets.BATCHES, 70_000) == ["met", "missed"]


def test_a_stated_rate_is_scaled_by_the_empty_route():
    known = targets.Targets()
    known.judge("ml-100k", Figure(targets.EMPTY_ROUTE, 34.5, "CPU-µs"))
    gorse, target = known.judge("ml-100k", Figure("related", 5000, targets.LIST_UNIT))
    assert (gorse.value, target.bound) == (4400, 8800)


def test_what_was_not_measured_is_never_met():
    assert verdicts("10m", "export", 1) == ["not judged"]
    assert Target("at most", math.inf).verdict(1) == "not judged"


def test_a_failed_step_keeps_its_figures_and_the_run_goes_on(capsys):
    def step():
        yield Figure(targets.WARM_START, 6, "s")
        raise RuntimeError("no answer")

    report = Report()
    with report.attempt("start"):
        report.add("100k", step())

    assert report.failed == ["start"]
    figure, failure = capsys.readouterr().out.splitlines()
    assert figure.endswith("target at most 5: missed") and "start: FAILED" in failure
