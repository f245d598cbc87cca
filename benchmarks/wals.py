"""`wals` beside implicit called directly on ml-100k, with the same matrix, factors and iterations."""

import argparse
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.figures import Beside, Figure, Target, show, show_heading
from benchmarks.ratings import SETTINGS, timed
from support.movielens import read_ratings
from watchnext.training.methods import wals

ROUNDS = 9


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wals", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds u.data")
    views = read_ratings(parser.parse_args().folder, "u.data")

    def ours() -> None:
        wals.fit(views, SETTINGS)

    def directly() -> None:
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(wals.FACTORS, wals.REGULARISATION, iterations=wals.ITERATIONS)
            model.fit(wals.stretch_matrix(views), show_progress=False)

    show_heading(f"WALS on ml-100k, the median of {ROUNDS} fits each, in turns")
    own, direct = np.median([[timed(fit)[1] for fit in (ours, directly)] for _ in range(ROUNDS)], axis=0)
    marks = Beside("implicit, called directly", direct), Target("at most", direct, "no slower")
    show(Figure("wals", own, "CPU-s"), *marks)


if __name__ == "__main__":
    main()
