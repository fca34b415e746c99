"""Times `rutter_helm` beside a subprocess of Helm with PyYAML. Both turn a dict of values into manifests as dicts.

With --calls, it times each of the package's other calls instead.
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import yaml

import rutter_helm

VALUES = {"benchmark": {"run": 1}}
Manifests = list[dict[str, Any]]


def with_helm(helm: str, chart: Path) -> Manifests:
    command = [helm, "template", "r", str(chart), "--skip-schema-validation", "--values", "-"]
    printed = subprocess.run(command, input=json.dumps(VALUES).encode(), capture_output=True, check=True).stdout
    # The loader in C, which is about ten times as fast as that of `safe_load`.
    return [each for each in yaml.load_all(printed, yaml.CSafeLoader) if each is not None]


def with_rutter(chart: rutter_helm.Chart) -> Manifests:
    return chart.render(VALUES, name="r", skip_schema_validation=True).manifests


def milliseconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def time_calls(path: Path, runs: int) -> None:
    workspace = partial(rutter_helm.Workspace, path.parent)
    calls: dict[str, Callable[[], object]] = {
        "template": lambda: bytes(rutter_helm.Chart(path).render()),
        "images": lambda: rutter_helm.Chart(path).render().images(),
        "check": partial(rutter_helm.check, path),
        "check --explore": partial(rutter_helm.check, path, explore=True),
        "diff": lambda: workspace().diff_charts(path.name, path.name),
    }
    for name, call in calls.items():
        print(f"{path.name:40}{name:20}{milliseconds(call, runs):9.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("charts", nargs="+", type=Path)
    parser.add_argument("--helm", default="helm")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--calls", action="store_true")
    options = parser.parse_args()
    if options.calls:
        for path in options.charts:
            time_calls(path, options.runs)
        return
    ratios = []
    print(f"{'':40}{'Helm ms':>9}{'rutter':>9}{'ratio':>7}")
    for path in options.charts:
        try:
            expected = with_helm(options.helm, path)
        except (subprocess.CalledProcessError, yaml.YAMLError) as error:
            print(f"{path.name:40}left out: {'PyYAML' if isinstance(error, yaml.YAMLError) else 'Helm'} fails on it")
            continue
        chart = rutter_helm.Chart(path)
        if len(with_rutter(chart)) != len(expected):
            raise SystemExit(f"{path}: the numbers of objects differ")
        slow = milliseconds(partial(with_helm, options.helm, path), options.runs)
        fast = milliseconds(partial(with_rutter, chart), options.runs)
        ratios.append(slow / fast)
        print(f"{path.name:40}{slow:9.1f}{fast:9.2f}{slow / fast:7.0f}", flush=True)
    print(f"geometric mean of {len(ratios)} charts: {statistics.geometric_mean(ratios):.0f}; least {min(ratios):.0f}")


if __name__ == "__main__":
    main()
