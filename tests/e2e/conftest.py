import pytest

from driver import Driver
from patchwright_ui.qt.theme import apply_theme


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def ui(themed, qtbot):
    driver = Driver()
    yield driver
    driver.close()
