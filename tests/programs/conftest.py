"""The fixtures that the tests of the pages share."""
import pytest
from browser import started_browser
from page_inputs import analyzer, html, write_sweep


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with started_browser(tmp_path_factory.mktemp("downloads")) as opened:
        yield opened


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.check_quiet()


@pytest.fixture(scope="module")
def sweep_and_page(tmp_path_factory):
    file = write_sweep(tmp_path_factory.mktemp("sweep"))
    return file, html(file.parent, file)


@pytest.fixture(scope="module")
def analyzer_page(tmp_path_factory):
    return analyzer(tmp_path_factory.mktemp("analyzer"))
