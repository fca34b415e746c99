import shutil
import subprocess
from pathlib import Path

import pytest

from rutter_helm import Chart, Error, Workspace, check

ROOT = Path(__file__).parents[3]
SETTINGS = """
releases:
  - {chart: web, name: blog, environment: staging, values: {replicas: 2}}
  - {chart: web, name: blog, environment: production, namespace: public}
"""


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    shutil.copytree(ROOT / "charts/web", folder / "web")
    (folder / "rutter.yaml").write_text(SETTINGS)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


def test_the_listed_releases_render(repository):
    releases = Workspace(repository).releases()
    assert [(each.environment, each.namespace) for each in releases] == [
        ("staging", "default"),
        ("production", "public"),
    ]
    assert bytes(releases[0].render()) == bytes(Chart(repository / "web").render({"replicas": 2}, name="blog"))
    assert len(Workspace(repository, environments=["production"]).releases()) == 1


def test_a_change_is_compared_with_the_last_commit(repository):
    workspace = Workspace(repository)
    assert not workspace.diff().has_changes
    (repository / "rutter.yaml").write_text(SETTINGS.replace("replicas: 2", "replicas: 5"))
    diff = workspace.diff()
    assert diff.has_changes and "spec.replicas" in str(diff) and "spec.replicas" in diff.markdown
    assert [bool(release["objects"]) for release in diff.report["releases"]] == [True, False]


def test_two_sets_of_values_are_compared(repository):
    diff = Workspace(repository).diff_charts("web", "web", {"image": {"tag": "b"}}, old_values={"image": {"tag": "a"}})
    assert "restart" in diff.concerns


def test_suites_run(repository):
    results = Workspace(repository).test()
    assert results.passed and {each.verdict for each in results.tests} == {"passed"}
    shutil.rmtree(repository / "web/tests")
    assert not Workspace(repository).test("web").passed


def test_exploration_finds_what_the_defaults_hide():
    def rules(report):
        return {each["rule"] for each in report["findings"]}

    assert "wrong-type" not in rules(check(ROOT / "fixtures/blog"))
    assert "wrong-type" in rules(check(ROOT / "fixtures/blog", explore=True))
    assert "wrong-type" in rules(Workspace(ROOT / "fixtures").check("blog", explore=True))


def test_a_repository_reaches_nothing_outside_itself(repository):
    (repository.parent / "outside.txt").write_text("outside")
    (repository / "web/link").symlink_to("../../outside.txt")
    with pytest.raises(Error, match="--allow-read"):
        Chart(repository / "web")
    assert Chart(repository / "web", allow_read=[repository.parent]).name == "web"
    (repository / "rutter.yaml").write_text("releases: [{chart: 'http://127.0.0.1:1/web-1.0.0.tgz'}]")
    with pytest.raises(Error, match="downloads are switched off"):
        Workspace(repository).releases()[0].render()
