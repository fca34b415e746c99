"""Replays what Helm answered to the cases in fixtures/, whose README has the formats."""

import json
import re
import shlex
import tarfile

import pytest
from conftest import REPOSITORY

import rutter_helm

FIXTURES = REPOSITORY / "fixtures"
RELEASES = ["3.19.0", "4.2.0"]
PROBE_CHART = {
    "c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.2.3\nappVersion: '4.5'\n",
    "c/templates/out.yaml": 'out: {{ include "c/templates/_probe.tpl" . | quote }}\n',
}
ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"0": b"\0", b"\\": b"\\"}
LISTS = {"-f": "values_files", "--set": "set"}


def write_files(suite, folder):
    parts = re.split(r"^-- (.*) --\n", suite.read_bytes().decode(), flags=re.MULTILINE)
    for header, body in zip(parts[1::2], parts[2::2], strict=True):
        name, form = re.fullmatch(r"(.*?)(?: \[(symlink|tgz|escaped)\])?", header).groups()
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if form == "symlink":
            path.symlink_to(body.strip())
        elif form == "tgz":
            with tarfile.open(path, "w:gz") as archive:
                archive.add(folder / body.strip(), body.strip().rpartition("/")[2])
        elif form == "escaped":
            path.write_bytes(re.sub(rb"\\(x..|.)", unescape, body.replace("\n", "").encode()))
        else:
            path.write_bytes(body.encode())


def unescape(found):
    return ESCAPES.get(found[1]) or bytes.fromhex(found[1][1:].decode())


def answers(suite, release):
    lines = (FIXTURES / "answers" / f"{suite.stem}.jsonl").read_bytes().splitlines()
    return [answer for answer in map(json.loads, lines) if release in answer["helm"]]


def expect(answer, release, path, **options):
    try:
        output = rutter_helm.Chart(path, helm_version=release).render(time_zone="UTC", **options)
    except rutter_helm.Error as error:
        assert answer["status"] != 0, f"{answer['case']}: {error}"
        return str(error)
    assert answer["status"] == 0, answer["case"]
    if answer["stdout"] is not None:
        assert bytes(output).decode(errors="backslashreplace") == answer["stdout"], answer["case"]
    return None


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("suite", sorted((FIXTURES / "probes").iterdir()), ids=lambda path: path.stem)
def test_probes(suite, release, tmp_path):
    (tmp_path / "c/templates").mkdir(parents=True)
    for name, text in PROBE_CHART.items():
        (tmp_path / name).write_text(text)
    write_files(suite, tmp_path)
    recorded = answers(suite, release)
    assert recorded
    for answer in recorded:
        (tmp_path / "c/templates/_probe.tpl").write_bytes(answer["case"].replace("⏎", "\n").encode())
        error = expect(answer, release, tmp_path / "c", name="r")
        assert error is None or answer["error"] in f"Error: {error}", answer["case"]


def keywords_of(line):
    """Those for a line that renders a local chart with no flags but -f and --set, or else None."""
    words = shlex.split(line)
    flags = list(zip(words[3::2], words[4::2], strict=False))
    if words[:2] != ["template", "r"] or len(words) % 2 == 0 or not words[2].startswith("./"):
        return None
    if any(flag not in LISTS or flag == "-f" and ("," in value or value == "-") for flag, value in flags):
        return None
    lists = {keyword: [value for flag, value in flags if flag == own] for own, keyword in LISTS.items()}
    return {"path": words[2], "name": "r", **lists}


@pytest.mark.parametrize("release", RELEASES)
def test_cases(release, tmp_path, monkeypatch):
    replayed = 0
    for suite in sorted((FIXTURES / "cases").glob("template-*.txtar")):
        write_files(suite, tmp_path / suite.stem)
        monkeypatch.chdir(tmp_path / suite.stem)
        for answer in answers(suite, release):
            if keywords := keywords_of(answer["case"]):
                expect(answer, release, **keywords)
                replayed += 1
    assert replayed > 200
