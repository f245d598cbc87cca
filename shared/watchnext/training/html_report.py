"""An evaluation as one HTML page that needs no other file."""

import io
from base64 import b64encode
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from watchnext.funnel.request import BLEND
from watchnext.training.measures import MEASURES, as_cell

ACCENT, QUIET = "#3b5bdb", "#9aa5b8"


def render(report: dict[str, Any]) -> str:
    template = (files("watchnext.training") / "report.html").read_text(encoding="utf-8")
    titles = {measure: title.format(k=report["k"]) for measure, title in MEASURES.items()}
    plots = {"Each method's scores, with 95% intervals": _scores(report["methods"], titles)}
    if curves := report["training"]["curves"]:
        plots["Loss by epoch"] = _curves(curves)
    images = {caption: _as_image(figure) for caption, figure in plots.items()}
    return jinja2.Template(template, autoescape=True).render(
        report=report, titles=titles, cell=as_cell, images=images
    )


def _scores(methods: dict[str, dict[str, Any]], titles: dict[str, str]) -> Figure:
    figure, names = Figure((11, 1 + 0.3 * len(methods)), layout="constrained"), list(methods)[::-1]
    shown = ("ndcg", "recall", "coverage", "popularity_bias")
    for axes, measure in zip(figure.subplots(1, len(shown), sharey=True), shown, strict=True):
        means = np.array([methods[name][measure] for name in names])
        bounds = np.array([methods[name][f"{measure}_interval"] for name in names]).T
        colours = [ACCENT if name == BLEND else QUIET for name in names]
        axes.barh(names, means, xerr=np.abs(bounds - means), color=colours, error_kw={"linewidth": 1})
        axes.set_title(titles[measure])
    return figure


def _curves(curves: dict[str, dict[str, list[float]]]) -> Figure:
    figure = Figure((11, 2.8), layout="constrained")
    for axes, (name, lines) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        for label, losses in lines.items():
            axes.plot(range(1, len(losses) + 1), losses, label=label)
        axes.set(title=name, xlabel="epoch")
        axes.legend(frameon=False)
    return figure


def _as_image(figure: Figure) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg")
    return f"data:image/svg+xml;base64,{b64encode(drawing.getvalue()).decode()}"
