"""Charts, their output and their check."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Unpack

from . import _native
from ._types import Images, Options, Report, StrPath, Values

# JSON may hold these as they are, but YAML refuses them or takes them for line breaks.
_NOT_PLAIN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Output:
    """A rendered release. `bytes(output)` is what `helm template` prints, and `str(output)` is that as text."""

    def __init__(self, native: _native.Output) -> None:
        self._native = native

    def __bytes__(self) -> bytes:
        return self._native.bytes()

    def __str__(self) -> str:
        return bytes(self).decode(errors="replace")

    @cached_property
    def manifests(self) -> list[dict[str, Any]]:
        """The objects as Kubernetes receives them, in the order of installation. Those in `crds/` are not among them."""
        return [manifest for manifest in json.loads(self._native.manifests()) if manifest is not None]

    @property
    def notes(self) -> str | None:
        """What the chart's `NOTES.txt` gave."""
        return self._native.notes()

    @property
    def warnings(self) -> list[str]:
        """What Helm would warn of."""
        return self._native.warnings()

    def images(self, *, mentioned: bool = False) -> Images:
        """The container images. `mentioned` adds what looks like one in containers' arguments and variables."""
        images, warnings = self._native.images(mentioned)
        return {"images": dict(images), "warnings": warnings}


class Chart:
    """A loaded folder or `.tgz`, which any number of threads can render.

    A folder's plain files are read when a template first uses them, so leave it in place while the chart lives.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        helm_version: str | None = None,
        follow_symlinks: bool = True,
        allow_read: Sequence[StrPath] = (),
    ) -> None:
        self._native = _native.Chart(path, (helm_version, follow_symlinks, allow_read))

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def version(self) -> str:
        return self._native.version()

    def render(self, values: Values | None = None, **options: Unpack[Options]) -> Output:
        """Renders a release, and raises `Error` where `helm template` would fail. `values` acts as a values file."""
        return Output(self._native.render(_as_file(values), _for_native(options)))

    def __repr__(self) -> str:
        return f"<Chart {self.name} {self.version}>"


def check(
    path: StrPath,
    values: Values | None = None,
    *,
    helm_version: str | None = None,
    follow_symlinks: bool = True,
    allow_read: Sequence[StrPath] = (),
    explore: bool = False,
    ignore: Sequence[str] = (),
    crds: Sequence[StrPath] = (),
    policies: Sequence[StrPath] = (),
    **options: Unpack[Options],
) -> Report:
    """Finds the mistakes in a chart, which need not load. Without values, its defaults and `ci/` files are checked."""
    loading = (helm_version, follow_symlinks, allow_read)
    text = _native.check(path, loading, explore, ignore, (crds, policies), _as_file(values), _for_native(options))
    report: Report = json.loads(text)
    return report


def _for_native(options: Options) -> Mapping[str, object]:
    return {**options, "lookup": [_as_file(each) for each in options.get("lookup") or ()]}


def _as_file(values: Values | None) -> str | None:
    if values is None:
        return None
    text = json.dumps(values, ensure_ascii=False, allow_nan=False, default=_as_dict)
    return _NOT_PLAIN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def _as_dict(value: object) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a values file cannot hold a {type(value).__name__}")
