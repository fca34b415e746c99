from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def in_repository(monkeypatch):
    monkeypatch.chdir(REPOSITORY)


@pytest.fixture
def chart_with(tmp_path):
    """Writes a chart `c` with one template, and returns its folder."""

    def write(template, values=""):
        (tmp_path / "templates").mkdir(exist_ok=True)
        (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: c\nversion: 1.0.0\n")
        (tmp_path / "values.yaml").write_text(values)
        (tmp_path / "templates/a.yaml").write_text(template)
        return tmp_path

    return write
