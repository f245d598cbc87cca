import json
import subprocess

import polars as pl
import pytest

from support.logs import as_sent, chained_events, history_of
from support.system import WATCHNEXT
from watchnext.funnel.request import METHOD_NAMES
from watchnext.settings import Settings
from watchnext.training.evaluation import evaluate


def run(*words):
    return subprocess.run([WATCHNEXT, "evaluate", *map(str, words)], capture_output=True, text=True)


def write_log(path, events):
    pl.DataFrame(as_sent(events)).write_csv(path)
    return path


def test_every_method_is_compared_and_the_pattern_is_found(tmp_path):
    done = run(
        write_log(tmp_path / "log.csv", chained_events(300)), "--json", "--html", tmp_path / "report.html"
    )

    assert done.returncode == 0, done.stderr
    methods = json.loads(done.stdout)["methods"]
    assert set(methods) == {"blend", *METHOD_NAMES}
    for name in ("blend", "watched_next", "candidate_net"):
        assert methods[name]["ndcg_interval"][0] > 0.6 > 0.15 > methods["popular"]["ndcg"]
    assert {name for name, scores in methods.items() if "rmse" in scores} == {
        "mf",
        "concatnet",
        "item_knn",
        "user_knn",
    }
    assert methods["mf"]["rmse"] < 0.5  # a video's rating is fixed, and a guess would miss by 1.4
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 2 and "candidate_net" in page


def test_a_given_split_is_scored_as_a_table(tmp_path):
    events = chained_events(40)
    training, test = write_log(tmp_path / "a.csv", events[:-50]), write_log(tmp_path / "b.csv", events[-50:])

    done = run(training, "--test", test, "--method", "jaccard", "-k", 5)

    header, *rows, _, summary = done.stdout.splitlines()
    assert header.split()[:3] == ["method", "NDCG@5", "HR@5"]
    assert {row.split()[0] for row in rows} == {"blend", "jaccard"}
    assert summary.startswith(f"Trained on {len(events) - 50} events")


@pytest.mark.parametrize(
    ("words", "cause"), [((), "Too little data"), (("--method", "best"), "no method 'best'")]
)
def test_mistakes_are_named(tmp_path, words, cause):
    done = run(write_log(tmp_path / "log.csv", chained_events(2)), *words)
    assert done.returncode == 1
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_on_noise_the_blend_does_no_better_than_chance():
    report = evaluate(history_of(chained_events(400, loyalty=0)), None, Settings(), 10, [], lambda _: None)
    low, high = report["methods"]["blend"]["hr_interval"]
    assert low < 10 / 115 < high
