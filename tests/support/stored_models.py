"""Models with no method in them, for tests of how versions are kept."""

from watchnext.fields import now_ms
from watchnext.models.method import pack_texts
from watchnext.models.shelved import Card
from watchnext.profiles import digest


def save_model(models, version, user_ids=()):
    card = Card(version, now_ms(), 0, 0, report={"verdict": "made by a test"})
    rows = {"videos": pack_texts(["v0"]), "viewers": pack_texts(list(map(digest, user_ids)))}
    models.save(card, {"rows": rows})
    return card
