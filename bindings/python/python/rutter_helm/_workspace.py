"""A repository's releases, and the jobs that go over them."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

from . import _native
from ._chart import Output, _as_file, _for_native
from ._types import Options, Report, StrPath, Values, WorkspaceOptions


class Release:
    """A release that `rutter.yaml` lists."""

    def __init__(self, native: _native.Release) -> None:
        self._native = native
        self.name, self.namespace, self.environment, self.chart = native.describe()

    def render(self) -> Output:
        """Renders the release as `rutter batch` does, but writes no file."""
        return Output(self._native.render())

    def __repr__(self) -> str:
        return f"<Release {self.namespace}/{self.name}>"


class Diff:
    """What a change would do to a cluster. `str(diff)` is what `rutter diff` prints."""

    def __init__(self, native: tuple[str, str, str, list[str]]) -> None:
        report, self._text, self.markdown, self.concerns = native
        self.report: dict[str, Any] = json.loads(report)
        self.has_changes = "change" in self.concerns

    def __str__(self) -> str:
        return self._text


class CaseResult(NamedTuple):
    """One test of a suite. The verdict is `passed`, `skipped`, `failed` or `errored`."""

    file: str
    suite: str
    name: str
    verdict: str


@dataclass(frozen=True)
class SuiteResults:
    """What the suites of some charts gave. `str(results)` is what `rutter test` prints."""

    passed: bool
    text: str = field(repr=False)
    tests: list[CaseResult] = field(repr=False)

    def __str__(self) -> str:
        return self.text


class Workspace:
    """A folder with charts, and its `rutter.yaml` if it has one. Each method does what the command of its name does there."""

    def __init__(self, folder: StrPath = ".", **options: Unpack[WorkspaceOptions]) -> None:
        self._native = _native.Workspace(folder, options)

    def releases(self) -> list[Release]:
        """The releases that `rutter.yaml` lists, or if it lists none, its charts."""
        return [Release(each) for each in self._native.releases()]

    def check(self, *paths: StrPath, explore: bool | None = None) -> Report:
        """Checks charts, folders of charts and manifests. Without paths, it checks what `rutter.yaml` lists."""
        report: Report = json.loads(self._native.check(paths, explore))
        return report

    def diff(self, base: str = "HEAD") -> Diff:
        """Compares all that is listed with what it was when this branch left a git revision."""
        return Diff(self._native.diff(base))

    def diff_charts(
        self,
        old: StrPath,
        new: StrPath,
        values: Values | None = None,
        *,
        old_values: Values | None = None,
        **options: Unpack[Options],
    ) -> Diff:
        """Compares one release of two charts, which may be the same. The old side has `old_values`, or else `values`."""
        keywords = _for_native(options)
        old_side = (old, _as_file(values if old_values is None else old_values), keywords)
        return Diff(self._native.diff_charts(old_side, (new, _as_file(values), keywords)))

    def test(self, *charts: StrPath) -> SuiteResults:
        """Runs the helm-unittest suites of some charts, or of those that `rutter.yaml` lists, and stores new snapshots."""
        passed, text, tests = self._native.test(charts)
        return SuiteResults(passed, text, [CaseResult(*each) for each in tests])

    def take_warnings(self) -> list[str]:
        """Takes what the calls so far have warned of, as the command does on standard error."""
        return self._native.take_warnings()
