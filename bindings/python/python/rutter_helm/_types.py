"""The shapes of what is given and returned."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

StrPath = str | os.PathLike[str]
Values = Mapping[str, Any]


class Options(TypedDict, total=False):
    """The keywords of a render. Each is the flag of `rutter template` with that name, unless it says otherwise."""

    name: str
    """The release's name. Without it, the name is `release-name`, as in Helm."""
    namespace: str
    values_files: Sequence[StrPath]
    """`-f`. The dict of values lies over these."""
    set: Sequence[str]
    """These lie over the dict of values."""
    kube_version: str
    api_versions: Sequence[str]
    upgrade: bool
    """`--is-upgrade`."""
    include_crds: bool
    skip_hooks: bool
    """`--no-hooks`."""
    skip_tests: bool
    show_only: Sequence[str]
    skip_schema_validation: bool
    schema_dir: StrPath
    lookup: Sequence[Values]
    """The objects that `lookup` finds."""
    seed: str
    now: datetime
    """It must have a time zone."""
    time_zone: str
    """The templates' local zone, as the variable `TZ` names it."""
    max_steps: int
    max_depth: int
    max_string_size: int
    max_list_items: int
    max_output_size: int


class WorkspaceOptions(TypedDict, total=False):
    """The keywords of a `Workspace`. Each is the command's flag with that name, unless it says otherwise."""

    config: StrPath
    no_config: bool
    helm_version: str
    since: str
    environments: Sequence[str]
    """`--environment`."""
    allow_read: Sequence[StrPath]
    allow_programs: bool
    allow_downloads: bool
    """Lets charts be downloaded, with no proxy and no stored login."""
    show_secrets: bool


class Images(TypedDict):
    images: dict[str, list[str]]
    """Each image, sorted, with the objects that use it as `Kind/name`."""
    warnings: list[str]
    """What was left out, and why."""


class Finding(TypedDict):
    """One mistake. Lines and columns count from 1."""

    rule: str
    severity: Literal["note", "warning", "error"]
    file: str
    line: int
    column: int
    endLine: int
    endColumn: int
    message: str
    fix: str
    related: list[dict[str, Any]]
    edits: NotRequired[list[dict[str, Any]]]
    """The fix, as replacements of byte ranges."""
    count: NotRequired[int]
    object: NotRequired[str]
    objectId: NotRequired[dict[str, str]]
    field: NotRequired[list[str | int]]
    releases: NotRequired[list[str]]
    values: NotRequired[str]
    kubeVersion: NotRequired[str]
    witness: NotRequired[dict[str, Any]]
    witnessFlags: NotRequired[list[str]]
    witnessCommand: NotRequired[str]
    rendered: NotRequired[dict[str, Any]]


class Report(TypedDict):
    """What `rutter check --format json` prints."""

    findings: list[Finding]
    summary: dict[str, Any]
    """What was and was not checked."""
