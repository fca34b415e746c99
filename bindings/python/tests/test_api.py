import base64
import doctest
import pickle
from datetime import UTC, date, datetime
from types import MappingProxyType

import pytest

import rutter_helm
from rutter_helm import Chart


def test_the_examples_in_the_docs_hold():
    for result in doctest.testmod(rutter_helm), doctest.testfile("docs/python.md", module_relative=False):
        assert result.attempted and not result.failed


def test_any_text_reaches_the_template_as_it_is(chart_with):
    chart = Chart(chart_with("text: {{ .Values.text | b64enc | quote }}"))
    text = "a: b\n# {{ 1 }} \\ \"'\0\x7f\x85\u2028\ufeff\uffff é 😀"
    encoded = chart.render({"text": text}).manifests[0]["text"]
    assert base64.b64decode(encoded).decode() == text


def test_a_dict_acts_as_a_values_file(chart_with, tmp_path):
    template = "all: {{ toJson .Values }}\nkind: {{ kindOf .Values.n | quote }}"
    chart = Chart(chart_with(template, "gone: 1\nkept: 1\n"))
    (tmp_path / "under.yaml").write_text("a: file\nb: file\nc: file\n")
    values = MappingProxyType({"gone": None, "n": 3, "b": "dict", "c": "dict", "list": (1, "no")})
    output = chart.render(values, set=["c=set"], values_files=[tmp_path / "under.yaml"])
    expected = {"a": "file", "b": "dict", "c": "set", "kept": 1, "n": 3, "list": [1, "no"]}
    assert output.manifests == [{"all": expected, "kind": "float64"}]


def test_manifests_are_what_kubernetes_receives(chart_with):
    output = Chart(chart_with("# nothing\n---\nmode: 0644\nflag: yes\nday: 2024-01-01\nbig: 9007199254740993")).render()
    assert output.manifests == [{"mode": 420, "flag": True, "day": "2024-01-01", "big": 9007199254740993}]


def test_options_reach_the_render(chart_with):
    template = """
release: {{ list .Release.Name .Release.Namespace .Release.IsUpgrade | toJson }}
cluster: {{ list .Capabilities.KubeVersion.Minor (.Capabilities.APIVersions.Has "x/v1") | toJson }}
found: {{ (lookup "v1" "Secret" "n" "s").data.k }}
hour: {{ now | date "15" | quote }}
random: {{ randAlpha 20 }}"""
    chart = Chart(chart_with(template))
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "n"}, "data": {"k": "v"}}
    options = rutter_helm.Options(name="a", namespace="b", upgrade=True, kube_version="1.30", api_versions=["x/v1"])
    options.update(lookup=[secret], now=datetime(2030, 1, 1, 3, tzinfo=UTC), time_zone="Asia/Tokyo", seed="s")
    [manifest] = chart.render(**options).manifests
    assert chart.render(**options).manifests == [manifest]
    del manifest["random"]
    assert manifest == {"release": ["a", "b", True], "cluster": ["30", True], "found": "v", "hour": "12"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nmae": "r"}, "unexpected keyword argument 'nmae'"),
        ({"set": "a=1"}, "^set: "),
        ({"values": {"day": date(2024, 1, 1)}}, "cannot hold a date"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(TypeError, match=message):
        Chart("charts/web").render(**arguments)


def test_a_failed_template_has_its_file_and_line(chart_with):
    with pytest.raises(rutter_helm.TemplateError, match="give a host") as raised:
        Chart(chart_with('a: 1\nb: {{ required "give a host" .Values.host }}')).render()
    for error in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert (error.kind, error.file, error.line) == ("template", "c/templates/a.yaml", 2)


def test_a_file_that_does_not_parse_has_its_line(chart_with):
    with pytest.raises(rutter_helm.Error) as raised:
        Chart(chart_with("", "a: 1\nb: c: d\n"))
    assert (raised.value.kind, raised.value.file, raised.value.line) == ("chart", "values.yaml", 2)


def test_a_limit_has_its_file_and_line(chart_with):
    chart = Chart(chart_with("\n{{ range until 100000 }}{{ end }}"))
    with pytest.raises(rutter_helm.LimitError) as raised:
        chart.render(max_steps=10_000)
    assert (raised.value.file, raised.value.line) == ("c/templates/a.yaml", 2)
    assert chart.render().manifests == []


@pytest.mark.skipif(not hasattr(rutter_helm._native, "panic_for_test"), reason="needs the feature panic-for-test")
def test_a_panic_is_an_exception_and_the_module_lives_on(capfd):
    with pytest.raises(rutter_helm.InternalError, match="asked for") as raised:
        rutter_helm._native.panic_for_test()
    assert raised.value.file.endswith("lib.rs") and raised.value.line > 1
    assert capfd.readouterr().err == ""
    assert Chart("charts/web").name == "web"


def test_a_missing_chart_is_named():
    for load in Chart, rutter_helm.check:
        with pytest.raises(rutter_helm.Error, match="nowhere"):
            load("nowhere")


def test_findings_have_the_declared_keys_and_rules_can_be_ignored(chart_with):
    path = chart_with(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n{{- if .Values.on }}\ndta: {}\n{{- end }}"
    )
    [finding] = [each for each in rutter_helm.check(path, {"on": True})["findings"] if each["severity"] == "error"]
    assert (finding["rule"], finding["line"]) == ("unknown-field", 6)
    assert set(finding) <= set(rutter_helm.Finding.__annotations__)
    assert rutter_helm.check(path, {"on": True}, ignore=["unknown-field"])["summary"]["errors"] == 0
