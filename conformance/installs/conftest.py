import pytest

from tests.support import ROOT
from tests.support.answer import ANSWER

from .commands import run


@pytest.fixture(scope="package")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run(folder, "git", "clone", ROOT, ".")
    return folder


@pytest.fixture(scope="module")
def expected(module_tab, tiny_url):
    return module_tab.run(ANSWER, tiny_url)
