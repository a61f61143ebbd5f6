import pytest

import crossview
from tests.crossview.labels import labelled_take


@pytest.fixture
def project(tmp_path):
    with crossview.open(str(tmp_path / "labels")) as opened:
        yield opened


@pytest.fixture
def take(project, tmp_path):
    return labelled_take(project, tmp_path, "kitchen", "train")
