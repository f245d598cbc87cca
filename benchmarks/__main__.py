"""Prints each figure beside its peer or baseline and its target. With no options it runs everything.

Stated rates, and figures from an earlier site, are scaled by an empty FastAPI route that is timed before each
site. The exit status is 1 if a step failed; a missed target is not a failure.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.report import Report
from benchmarks.sites import MOVIELENS, SIMULATED, movielens, simulated
from benchmarks.steps import KAFKA_SITES, KAFKA_STEPS, LOGS, STEPS, measure_apart, measure_site, steps_by_log

SITES = (MOVIELENS, *SIMULATED)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    real = os.environ.get("REAL_DATA")
    parser.add_argument(
        "--ml-100k",
        type=Path,
        metavar="FOLDER",
        default=Path(real) / MOVIELENS if real else None,
        help="default: $REAL_DATA/ml-100k",
    )

    def add_choice(option: str, choices: tuple[str, ...], default: object, remark: str) -> None:
        summary = f"of {', '.join(choices)}. {remark}"
        parser.add_argument(option, nargs="+", choices=choices, default=default, metavar="NAME", help=summary)

    add_choice("--sites", SITES, None, "All but ml-100k are simulated.")
    add_choice("--logs", LOGS, LOGS, f"Kafka runs {', '.join(KAFKA_STEPS)} on {' and '.join(KAFKA_SITES)}.")
    add_choice("--steps", STEPS, STEPS, "A step that needs a filled system brings batches with it.")
    add_choice("--skip", STEPS, (), "Steps to leave out.")
    options = parser.parse_args()
    if options.sites and MOVIELENS in options.sites and not options.ml_100k:
        parser.error("Name ml-100k's folder with --ml-100k or REAL_DATA.")
    if not options.sites:
        options.sites = SITES if options.ml_100k else tuple(SIMULATED)
    return options


def main() -> None:
    options, report = read_options(), Report()
    steps = set(options.steps) - set(options.skip)
    sites = [site for site in SITES if site in options.sites]
    for name in sites:
        if plan := steps_by_log(name, steps, options.logs):
            with report.attempt(f"the site {name}"):
                measure_site(
                    report, movielens(options.ml_100k) if name == MOVIELENS else simulated(name), plan
                )
    measure_apart(report, steps, options.ml_100k, [site for site in sites if site in SIMULATED])
    if report.failed:
        sys.exit(f"\nFailed: {'; '.join(report.failed)}.")


if __name__ == "__main__":
    main()
