"""Running every path once on a toy site, so that no real request waits for a kernel to compile or load."""

from itertools import islice

from watchnext.funnel.funnel import Funnel
from watchnext.funnel.request import METHOD_NAMES, ListRequest
from watchnext.models.model import Model
from watchnext.processing.warming import toy_site
from watchnext.settings import Settings


def warm_up(settings: Settings, model: Model | None = None) -> None:
    video_ids = list(islice(model.video_rows, 30)) if model else []
    funnel = Funnel(toy_site(settings, video_ids), settings)
    funnel.use(model)
    viewer = funnel.read_viewer("0")
    for method in (None, *METHOD_NAMES):
        funnel.page("playlist", ListRequest(user_id="0", query="toy", method=method), viewer, 0)
    # As on a large site, which searches its indexes.
    funnel.make_query("home", ListRequest(), viewer, 0).selection.narrow = None
    funnel.page("home", ListRequest(user_id="0", count=100), viewer, 0)
    for name in ("related", "continue"):
        funnel.page(name, ListRequest(user_id="0", video_id=funnel.mirror.video_ids[0]), viewer, 0)
