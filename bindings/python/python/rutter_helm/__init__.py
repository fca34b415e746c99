"""Renders and checks Helm charts, byte for byte as Helm does, with no Go and no cluster.

>>> chart = Chart("charts/web")
>>> [each["kind"] for each in chart.render({"replicas": 3}, skip_tests=True).manifests]
['ConfigMap', 'Service', 'Deployment']
"""

from ._chart import Chart, Output, check
from ._errors import Error, InternalError, LimitError, TemplateError
from ._types import Finding, Images, Options, Report, WorkspaceOptions
from ._workspace import CaseResult, Diff, Release, SuiteResults, Workspace

__all__ = [
    "CaseResult",
    "Chart",
    "Diff",
    "Error",
    "Finding",
    "Images",
    "InternalError",
    "LimitError",
    "Options",
    "Output",
    "Release",
    "Report",
    "SuiteResults",
    "TemplateError",
    "Workspace",
    "WorkspaceOptions",
    "check",
]
