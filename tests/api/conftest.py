import pytest

from support.sites import Site
from support.system import System


@pytest.fixture(scope="package")
def system(tmp_path_factory):
    """Never trained. Modules that need other settings, or a model, start their own."""
    with System(tmp_path_factory.mktemp("api"), train_every="30d") as running:
        yield running


@pytest.fixture
def site(system, request):
    return Site(system, request.node.nodeid)
