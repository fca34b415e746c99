//! Shows on generated charts that reusing the runs of files changes neither an output nor a finding.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use rutter_chart::{HelmVersion, LoadOptions, load};
use rutter_engine::reuse::{KeptRun, KeptRuns, Reuse};
use rutter_engine::{KubeVersion, Options, ReleaseTracer, Renderer};
use rutter_value::{Data, Text};

use crate::Exploration;
use crate::testing::Example;

const SWITCHES: usize = 6;

/// Lines below a ConfigMap's `data`, each of which reads or writes the values in another way. `@` becomes a switch.
const LINES: [&str; 26] = [
    "a: {{ .Values.@.name | quote }}",
    "b: {{ .Values.@.count }}",
    "c: {{ hasKey .Values.@ `extra` | quote }}",
    "d: {{ len .Values.@.labels | quote }}",
    "e: {{ toJson .Values.@ | quote }}",
    "f: '{{ range .Values.@.items }}{{ . }}{{ end }}'",
    "g: {{ include `name` .Values.@ | quote }}",
    "h: {{ tpl `{{ .Values.@.enabled }}` . | quote }}",
    "i: {{ (deepCopy .Values).@.enabled | quote }}",
    "j: {{ (merge (dict) .Values.@.labels .Values.s0.labels) | toJson | quote }}",
    "k: '{{ $_ := set .Values.@ `name` `written` }}'",
    "l: '{{ $_ := set . `shared` .Values.@.labels }}'",
    "m: {{ .shared | toJson | quote }}",
    "n: {{ .Values.@.extra.key | quote }}",
    "o: {{ .Capabilities.APIVersions.Has `example.com/v1` | quote }}",
    "p: {{ .Release.IsUpgrade | quote }}",
    "q: {{ .Template.Name }}",
    "r: {{ dig `labels` `example` `none` .Values.@ | quote }}",
    "s: {{ include `of` (dict `it` .Values.@ `root` $) | quote }}",
    "t: {{ include `root` . | quote }}",
    "u: '{{ $_ := set . `made` (dict `enabled` true `name` .Values.@.name) }}{{ include `name` .made }}'",
    "v: {{ include `name` (.made | default dict) | quote }}",
    "w: {{ .Capabilities.KubeVersion.GitVersion }}",
    "vv: '{{ if semverCompare `<1.29` .Capabilities.KubeVersion.Version }}old{{ end }}'",
    "x: {{ .Chart.Version }}",
    "z: {{ .Capabilities.Copy | toJson | sha1sum | quote }}",
];

/// Whole objects that refer to one another.
const OBJECTS: [&str; 4] = [
    "{apiVersion: v1, kind: Service, metadata: {name: near%}, spec: {ports: [{port: 80}], trafficDistribution: PreferClose}}",
    "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}-%}, stringData: {a: b}}",
    "{apiVersion: v1, kind: Service, metadata: {name: web%}, spec: {selector: {app: {{ .Values.@.name }} }, ports: [{port: 80, targetPort: http}]}}",
    "{apiVersion: v1, kind: Pod, metadata: {name: web%, labels: {app: web}}, spec: {containers: [{name: a, image: 'a:1', \
     ports: [{containerPort: 80, name: {{ if .Values.@.enabled }}web{{ else }}http{{ end }} }]}]}}",
];

fn chart(random: &mut Rng) -> Example {
    let switch = |random: &mut Rng, text: &str| text.replace('@', &format!("s{}", random.usize(..SWITCHES)));
    let guarded = |random: &mut Rng, text: String| match random.usize(..4) {
        0 => format!(" {text}\n"),
        1 => switch(random, " {{- if .Values.@.labels }}\n") + &format!(" {text}\n {{{{- end }}}}\n"),
        _ => switch(random, " {{- if .Values.@.enabled }}\n") + &format!(" {text}\n {{{{- end }}}}\n"),
    };
    let mut text = String::from("$ --explore\n# values.yaml\n");
    for index in 0..SWITCHES {
        text += &format!(" s{index}: {{enabled: {}, name: web, count: 1, labels: {{}}, items: []}}\n", random.bool());
    }
    text += "# templates/_name.tpl\n {{ define `name` }}{{ if .enabled }}{{ .name }}{{ end }}{{ end }}\n";
    text += " {{ define `root` }}{{ .Values.s0.name }}{{ include `name` .Values.s1 }}{{ end }}\n";
    text += " {{ define `of` }}{{ include `name` .it }}{{ include `root` .root }}{{ end }}\n";
    for file in 0..6 {
        text += &format!("# templates/{file}.yaml\n");
        if random.bool() {
            let object = OBJECTS[random.usize(..OBJECTS.len())];
            let object = switch(random, object).replace('%', &file.to_string());
            text += &guarded(random, object);
            continue;
        }
        text += &format!(" apiVersion: v1\n kind: ConfigMap\n metadata: {{name: a{file}}}\n data:\n");
        for line in random.choose_multiple(LINES, 3) {
            let line = format!("  {}", switch(random, line));
            text += &guarded(random, line);
        }
    }
    Example::before(&text)
}

fn values(random: &mut Rng) -> Data {
    let fields =
        ["enabled: true", "enabled: false", "name: other", "labels: {example: a}", "items: [1]", "extra: {key: a}"];
    let mut entry = |index| format!("s{index}: {{{}}}\n", fields[random.usize(..fields.len())]);
    let entries = Vec::from_iter((0..SWITCHES).map(&mut entry));
    rutter_yaml::read(&random.choose_multiple(entries, 2).concat().into()).unwrap()
}

#[test]
fn a_reused_file_has_the_output_that_it_would_get() {
    let mut reused = 0;
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let helm = if random.bool() { HelmVersion::DEFAULT } else { &HelmVersion::ALL[0] };
        let renderer = Renderer::new(load::from_files(chart(random).files(), &LoadOptions::default()).unwrap(), helm);
        let mut kept = KeptRuns::default();
        for _ in 0..20 {
            let values = values(random).into_map().unwrap();
            let mut options = Options::default();
            (options.keeps_going, options.is_upgrade) = (true, random.u8(..4) == 0);
            options.api_versions.extend((random.u8(..4) == 0).then(|| "example.com/v1".into()));
            options.kube_version = (random.u8(..4) == 0).then(|| KubeVersion::parse("1.30").unwrap());
            options.chart_version = (random.u8(..4) == 0).then(|| "2.0.0".into());
            let outputs = |files: Vec<rutter_engine::RenderedFile>| {
                BTreeMap::<String, Text>::from_iter(files.into_iter().map(|file| (file.path, file.text)))
            };
            let whole = outputs(renderer.render(&values, &options, None).unwrap().files);
            let (earlier, mut recorder) = ([&kept], rutter_trace::Recorder::default());
            let mut reuse = Reuse::new(&earlier, &options);
            reuse.gives_outputs = true;
            let tracer = random.bool().then_some(&mut recorder as &mut dyn ReleaseTracer);
            let joined = outputs(renderer.render_some(&mut reuse, &values, &options, tracer).unwrap().files);
            reused += reuse.reused.len();
            reuse.watched.into_iter().for_each(|run| kept.keep(Arc::new(KeptRun { run, results: () })));
            assert_eq!(joined, whole, "seed {seed}");
        }
    }
    assert!(reused > 2000, "only {reused} runs were reused");
}

#[test]
fn exploration_finds_the_same_with_and_without_reuse() {
    let mut explored = 0;
    for seed in 0..60 {
        let chart = chart(&mut Rng::with_seed(seed));
        let [with, without] = [true, false].map(|reuses_runs| {
            let findings = chart.check_with(Some(Exploration { reuses_runs, ..Exploration::default() })).into_iter();
            Vec::from_iter(findings.map(|it| (it.rule, it.cause(), it.message, it.witness.map(|it| it.command))))
        });
        assert_eq!(with, without, "seed {seed}");
        explored += with.iter().filter(|(.., witness)| witness.as_ref().is_some_and(|it| it.contains("--set"))).count();
    }
    assert!(explored > 20, "only {explored} findings needed other values");
}

#[test]
fn a_reused_object_is_judged_again_on_another_kubernetes() {
    let chart = "  a: '{{ if semverCompare `<1.29` .Capabilities.KubeVersion.Version }}old{{ end }}'\n# templates/b.yaml\n\
        {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80}], trafficDistribution: PreferClose}}";
    crate::testing::assert_explored(&[("unknown-field", "", chart)]);
}
