//! `rutter diff`: its sides, its status and git. `crates/analysis/diff` tests the comparison itself.
#![cfg(unix)]

mod support;

use support::Sandbox;
use support::server::{Server, files};

const COMMIT: &str = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm step";

/// A chart with one ConfigMap, whose `data` is given.
fn write_chart(sandbox: &Sandbox, name: &str, dependencies: &[(&str, &str, &str)], data: &str) {
    sandbox.write_chart(name, dependencies);
    write_data(sandbox, name, data);
}

fn write_data(sandbox: &Sandbox, chart: &str, data: &str) {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Chart.Name }}'}\n";
    sandbox.write(&format!("{chart}/templates/a.yaml"), format!("{head}data:\n  {data}\n"));
}

/// What a diff with changes prints.
#[track_caller]
fn changes(sandbox: &Sandbox, script: &str) -> String {
    let ran = sandbox.shell(script);
    assert_eq!(ran.status, 1, "{ran:#?}");
    ran.stdout
}

#[test]
fn the_status_tells_changes_from_trouble() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app", &[], "a: x{{ .Values.a }}\nimmutable: {{ .Values.fixed }}");
    for (arguments, status) in [
        ("app app", 0),
        ("app --old-set a=1", 1),
        ("app --old-set a=1 --fail-on immutable", 0),
        ("app --old-set a=1,fixed=true --fail-on deletion,immutable", 1),
        ("app", 2),
        ("app absent/", 2),
        ("app app app", 2),
        ("app app --unknown", 2),
        ("app --old-set 'a=: :'", 2),
        ("app --base main", 2),
    ] {
        assert_eq!(sandbox.run(&format!("diff {arguments}")).status, status, "{arguments}");
    }
    assert!(changes(&sandbox, "rutter diff app --old-set a=1 --color always").contains("\x1b[31m-   x1\x1b[0m\n"));
}

#[test]
fn each_old_flag_changes_only_the_old_side() {
    let sandbox = Sandbox::new();
    let seen = "a: {{ .Release.Name }} {{ .Chart.Version }} {{ .Values.a }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.HelmVersion.Version }}";
    write_chart(&sandbox, "app", &[], seen);
    sandbox.write("old.yaml", "a: old");
    sandbox.write("old.txt", "text");
    sandbox
        .shell("rutter package app -d site; rutter package app -d site --version 0.9.0; rutter repo index site")
        .succeeds();
    let url = Server::start(files(sandbox.path("site"))).url;
    for (arguments, old) in [
        ("site/app-0.9.0.tgz app".to_owned(), "0.9.0 new v1.33.0 v4.2.0"),
        (format!("app --repo {url} --old-version 0.9.0"), "0.9.0 new v1.33.0 v4.2.0"),
        (format!("app --old-repo {url} --old-version 0.9.0"), "0.9.0 new v1.33.0 v4.2.0"),
        ("app --old-values old.yaml".into(), "1.0.0 old v1.33.0 v4.2.0"),
        ("app --old-values ''".into(), "1.0.0  v1.33.0 v4.2.0"),
        ("app --old-set-string a=x".into(), "1.0.0 x v1.33.0 v4.2.0"),
        ("app --old-set-file a=old.txt -s templates/a.yaml --create-namespace".into(), "1.0.0 text v1.33.0 v4.2.0"),
        ("app --old-kube-version 1.30.0".into(), "1.0.0 new v1.30.0 v4.2.0"),
        ("app --old-helm-version 3.19".into(), "1.0.0 new v1.33.0 v3.19.0"),
    ] {
        let printed =
            changes(&sandbox, &format!("echo 'a: new' | rutter diff {arguments} --name r -f - --kube-version 1.33.0"));
        assert!(printed.ends_with(&format!("-   r {old}\n+   r 1.0.0 new v1.33.0 v4.2.0\n")), "{arguments}: {printed}");
    }
}

#[test]
fn takes_a_name_before_one_chart() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app", &[], "a: {{ .Release.Name }}{{ .Values.a }}");
    assert!(changes(&sandbox, "rutter diff blog app --old-set a=1").ends_with("-   blog1\n+   blog\n"));
}

#[test]
fn images_are_moved_on_both_sides() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app", &[], "image: a:{{ .Values.tag }}");
    let printed =
        changes(&sandbox, "rutter diff app --old-set tag=1 --set tag=2 --image-mirror docker.io=in.test --mentioned");
    assert!(printed.ends_with("-   in.test/library/a:1\n+   in.test/library/a:2\n"), "{printed}");
}

#[test]
fn chance_and_the_clock_are_no_change() {
    let sandbox = Sandbox::new();
    let fresh = "a: {{ list (randAlphaNum 9) uuidv4 (genPrivateKey `ecdsa`) (htpasswd `a` `b`) now.UnixNano | toJson | quote }}";
    for name in ["old", "new"] {
        write_chart(&sandbox, "app", &[], fresh);
        sandbox.shell(&format!("mv app {name}")).succeeds();
    }
    sandbox.write("new/templates/z.yaml", "# {{ randAlpha 5 }}");
    sandbox.run("diff old new").prints("No object changes.");
    // With a seed of the user's, the values would be installed as they are, and one more call shifts them.
    changes(&sandbox, "rutter diff old new --seed mine");
}

#[test]
fn says_which_of_the_users_values_is_no_longer_read() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "old", &[], "a: {{ list .Values.db.size .Values.db.kept .Values.tls | toJson | quote }}");
    write_chart(&sandbox, "new", &[], "a: {{ list .Values.db.storage .Values.db.kept .Values.tls | toJson | quote }}");
    let printed = changes(&sandbox, "rutter diff old new --set db.size=1,db.kept=1,tls.key=1,never=1 --fail-on unread");
    assert_eq!(
        Vec::from_iter(printed.lines().filter(|line| line.starts_with("unread"))),
        ["unread: db.size is set, but no longer read."]
    );
}

#[test]
fn says_that_crds_differ_unless_it_compares_them() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app", &[], "a: a");
    sandbox.shell("cp -r app old").succeeds();
    sandbox.write("app/crds/a.yaml", "{kind: CustomResourceDefinition, metadata: {name: a}}");
    sandbox.run("diff old app").prints("The files in crds/ differ.");
    assert!(changes(&sandbox, "rutter diff old app --include-crds").contains("CustomResourceDefinition a is added"));
}

#[test]
fn reads_the_merge_base_without_touching_the_work_tree() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "work/charts/base", &[], "a: old base");
    sandbox.shell("sed -i.old 's|work/charts/||' work/charts/base/Chart.yaml; rm work/charts/base/*.old").succeeds();
    write_chart(&sandbox, "app", &[("base", "*", "file://../base")], "a: {{ .Values.a }} {{ .Files.Get `linked` }}");
    sandbox.write("work/.gitignore", "*.tgz\n");
    sandbox.write("work/.gitattributes", "* export-ignore\n");
    sandbox.write("work/values.yaml", "a: old");
    sandbox.write("work/shared/text", "old");
    let history = format!(
        "mv app work/charts; cd work; ln -s ../../shared/text charts/app/linked; git init -qb main; {COMMIT}; git branch topic
         echo 'a: later' > values.yaml; {COMMIT}; git checkout -q topic"
    );
    sandbox.shell(&history).succeeds();
    sandbox.write("work/values.yaml", "a: new");
    sandbox.write("work/shared/text", "new");
    write_data(&sandbox, "work/charts/base", "a: new base");
    let state = "cd work; git status --porcelain --ignored; ls -A .git; cksum .git/index";
    let before =
        sandbox.shell(&format!("rutter dependency build work/charts/app > /dev/null; {state}")).succeeds().stdout;
    for script in [
        "cd work/charts; rutter diff app -f ../values.yaml --base main",
        "rutter diff $PWD/work/charts/app -f work/values.yaml --base main",
    ] {
        let printed = changes(&sandbox, script);
        assert!(
            printed.contains("-   old old\n+   new new\n") && printed.contains("-   old base\n+   new base\n"),
            "{printed}"
        );
    }
    assert_eq!(sandbox.shell(state).succeeds().stdout, before);
    sandbox.shell("cd work; rutter diff charts/app --base --help").fails("git knows no revision \"--help\"");
    let ran =
        sandbox.shell("cd work; cp -r charts/base fresh; rutter diff fresh --base main").fails("fresh is not in main");
    assert!(ran.stdout.starts_with("1 object: 1 added"));
}

#[test]
fn the_old_dependencies_come_from_charts_or_else_from_their_repository() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "db", &[], "a: v{{ .Chart.Version }}");
    sandbox
        .shell("rutter package db -d site; rutter package db -d site --version 2.0.0; rutter repo index site")
        .succeeds();
    let server = Server::start(files(sandbox.path("site")));
    write_chart(&sandbox, "app", &[("db", "1.x", &server.url)], "a: a");
    sandbox.write(".gitignore", "*.tgz\n.cache\nbin\n");
    sandbox.shell(&format!("rutter dependency update app; git init -qb main; {COMMIT}")).succeeds();
    let asked = server.requests().len();
    sandbox.run("diff app --base main").prints("No object changes.");
    assert_eq!(server.requests().len(), asked);
    write_chart(&sandbox, "app", &[("db", "2.x", &server.url)], "a: a");
    let printed = changes(&sandbox, "rutter dependency update app > /dev/null; rutter diff app --base main");
    assert!(printed.starts_with("1 object") && printed.ends_with("-   v1.0.0\n+   v2.0.0\n"), "{printed}");
    assert_eq!(sandbox.names("app/charts"), ["db-2.0.0.tgz"]);
}

#[test]
fn compares_every_listed_release() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app", &[], "a: x{{ .Values.a }}");
    write_chart(&sandbox, "gone", &[], "a: a");
    let same = "- {chart: app, name: same}\n- {chart: app, name: twin, output: east, values: {a: 1}}\n";
    sandbox.write(
        "list.yaml",
        format!("{same}- {{chart: app, name: twin, output: west, values: {{a: 2}}}}\n- {{chart: gone, name: gone}}"),
    );
    sandbox.shell(&format!("git init -qb main; {COMMIT}; rm -r gone")).succeeds();
    sandbox.write(
        "list.yaml",
        format!("- {{chart: app, name: twin, output: west, values: {{a: 3}}}}\n{same}- {{chart: app, name: come}}"),
    );
    let printed = changes(&sandbox, "rutter diff --releases list.yaml --base main");
    for part in [
        "3 of 5 releases would change.\n",
        "-   x2\n+   x3\n",
        "== default/come ==\n1 object: 1 added",
        "ConfigMap gone is deleted",
    ] {
        assert!(printed.contains(part), "{part}: {printed}");
    }
    sandbox.run("diff --releases list.yaml --old-helm-version 3.19").prints("0 of 4 releases would change.");
    sandbox.run("diff --releases list.yaml --base main --set a=1").fails("a list has the values and flags");
    write_data(&sandbox, "app", "{{ fail `no` }}");
    let ran = sandbox
        .run("diff --releases list.yaml --base main")
        .fails("list.yaml:2: same: the new side: ")
        .fails("4 of 5 releases");
    assert_eq!(ran.status, 2);
    for part in
        ["1 of 5 releases would change, and 4 could not", "== default/same could not be compared ==", "gone is deleted"]
    {
        assert!(ran.stdout.contains(part), "{part}: {}", ran.stdout);
    }
}

/// Writes the charts `old` and `new`, which have the name `app`.
fn write_versions(sandbox: &Sandbox, files: &[(&str, &str, &str)]) {
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}");
    }
    for (name, old, new) in files {
        sandbox.write(&format!("old/{name}"), old);
        sandbox.write(&format!("new/{name}"), new);
    }
}

fn config_map(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n{data}\n")
}

#[track_caller]
fn assert_has(printed: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(printed.contains(part), "no {part:?} in:\n{printed}"));
}

#[test]
fn the_new_side_is_an_upgrade_on_a_real_cluster() {
    let sandbox = Sandbox::new();
    let seen = r#"{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}"#;
    write_chart(
        &sandbox,
        "app",
        &[],
        &format!(r#"a: {seen} {{{{ (lookup "v1" "ConfigMap" "default" "app").kind }}}}."#),
    );
    assert_has(
        &changes(&sandbox, "rutter diff app --old-set a=1"),
        &["-   1 false true .\n+   2 true true ConfigMap.\n"],
    );
    sandbox.shell("cp -r app same; rutter diff same app").prints("No object changes.");
}

#[test]
fn says_when_an_upgrade_makes_a_password_anew() {
    let sandbox = Sandbox::new();
    let secret =
        |value: &str| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\ndata:\n  password: {value}\n");
    sandbox.write_chart("app", &[]);
    sandbox.write("app/templates/a.yaml", secret("{{ randAlpha 9 | b64enc }}"));
    let printed = changes(&sandbox, "rutter diff app --old-set a=1 --fail-on random");
    assert_eq!(
        printed,
        "No object changes.\nrandom: Secret a gets a new random value in data.password with each upgrade.\n"
    );
    let kept = r#"{{ dig "data" "password" (randAlpha 9 | b64enc) (lookup "v1" "Secret" "default" "a") }}"#;
    sandbox.write("app/templates/a.yaml", secret(kept));
    assert_eq!(sandbox.run("diff app --old-set a=1").succeeds().stdout, "No object changes.\n");
}

#[test]
fn a_change_behind_a_switch_is_named_as_unrun_or_shown_with_what_turns_it_on() {
    let sandbox = Sandbox::new();
    let template = |mode| {
        config_map(&format!(
            "  a: {mode}-always\n{{{{- if and .Values.x.on_ .Values.y_ }}}}\n  b: {mode}\n{{{{- end }}}}"
        ))
    };
    let helper = |name| format!("{{{{/* {name} */}}}}\n{{{{ define `unused` }}}}\n{name}\n{{{{ end }}}}");
    let values = "x: {on_: false}\ny_: false\nz: false";
    write_versions(
        &sandbox,
        &[
            ("templates/a.yaml", &template("lazy"), &template("eager")),
            ("templates/_h.tpl", &helper("a"), &helper("b")),
            ("values.yaml", values, values),
        ],
    );
    let printed = changes(&sandbox, "rutter diff old new");
    assert_has(
        &printed,
        &["never ran, so their effect is not shown: app/templates/_h.tpl:3; app/templates/a.yaml:7.\n"],
    );

    let printed = changes(&sandbox, "rutter diff old new --explore");
    assert_has(
        &printed,
        &["is changed, with --set x.on_=true --set y_=true\n  data.b\n-   lazy\n+   eager\n", "_h.tpl:3.\n"],
    );
    assert_eq!((printed.matches("data.a").count(), printed.matches("data.b").count()), (1, 1), "{printed}");

    sandbox.write("new/ci/on-values.yaml", "x: {on_: true}\ny_: true");
    sandbox.write("new/.helmignore", "ci/");
    let printed = changes(&sandbox, "rutter diff old new");
    assert_has(&printed, &["is changed, with -f ci/on-values.yaml\n  data.b\n", "_h.tpl:3.\n"]);
    assert!(!changes(&sandbox, "rutter diff old new --set z=true").contains("data.b"));
}

/// With a seed of the user's, every render is whole. These charts draw no random number, so it changes nothing else.
#[test]
fn exploring_shows_the_same_with_and_without_reuse() {
    const LINES: [&str; 10] = [
        "{{ .Values.@.name }}",
        "{{ .Values.@.mode | default `none` }}",
        "{{ .Release.IsUpgrade }}",
        "{{ if .Release.IsInstall }}{{ .Values.@.first }}{{ end }}",
        "{{ if eq .Values.@.name `other` }}other{{ end }}",
        "{{ include `name` .Values.@ }}",
        "{{ lookup `v1` `ConfigMap` `default` `c0` | toJson | sha1sum }}",
        "{{ include `installed` . }}",
        "{{ $_ := set .Values.@ `name` `written` }}",
        "{{ .Capabilities.APIVersions.Has `example.com/v1` | ternary `a` `b` }}",
    ];
    let helpers = "{{ define `name` }}{{ if .on_ }}{{ .name }}{{ end }}{{ end }}\n\
        {{ define `installed` }}{{ lookup `v1` `ConfigMap` `default` `c1` | toJson | sha1sum }}{{ end }}";
    let values = String::from_iter((0..6).map(|index| format!("s{index}: {{on_: false, name: web}}\n")));
    let mut witnesses = 0;
    for seed in 0..12 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let line = |random: &mut fastrand::Rng, key: usize| {
            let text = LINES[random.usize(..LINES.len())].replace('@', &format!("s{}", random.usize(..6)));
            format!("{{{{- if .Values.s{}.on_ }}}}\n  k{key}: '{text}'\n{{{{- end }}}}\n", random.usize(..6))
        };
        let sandbox = Sandbox::new();
        write_versions(&sandbox, &[("values.yaml", &values, &values), ("templates/_h.tpl", helpers, helpers)]);
        for file in 0..6 {
            let head = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{file}}}\ndata:\n");
            let old = head + &String::from_iter((0..4).map(|key| line(random, key)));
            let added = match file {
                0 if seed % 2 == 0 => line(random, 4),
                1 => format!("  k4: '{}'\n", LINES[random.usize(..LINES.len())].replace('@', "s0")),
                _ => String::new(),
            };
            write_versions(&sandbox, &[(&format!("templates/{file}.yaml"), &old, &(old.clone() + &added))]);
        }
        let [with, without] =
            ["", "--seed a"].map(|flag| changes(&sandbox, &format!("rutter diff old new --explore {flag}")));
        assert_eq!(with, without, "seed {seed}");
        witnesses += with.matches(", with --set").count();
    }
    assert!(witnesses > 10, "only {witnesses} changes needed other values");
}

#[test]
fn exploring_shows_that_a_refactoring_changes_nothing() {
    let sandbox = Sandbox::new();
    let old = config_map("{{- if .Values.a }}\n  a: yes-a\n{{- else }}\n  a: no-a\n{{- end }}");
    let new = config_map("  a: {{ ternary `yes-a` `no-a` .Values.a }}");
    write_versions(&sandbox, &[("templates/a.yaml", &old, &new), ("values.yaml", "a: false", "a: false")]);
    let expected = "No object changes.\nNo explored values that worked are broken by this change.\n";
    assert_eq!(sandbox.run("diff old new --explore").succeeds().stdout, expected);
}

#[test]
fn exploring_lists_what_changes_in_the_values() {
    let sandbox = Sandbox::new();
    let template = |keys: &str, rest| {
        config_map(&format!(
            "  a: {{{{ list {keys} .Values.hosts .Values.tag | toJson | quote }}}}\n{{{{- if .Values.tls }}}}{rest}{{{{ end }}}}"
        ))
    };
    write_versions(
        &sandbox,
        &[
            (
                "templates/a.yaml",
                &template(".Values.size .Values.gone", ""),
                &template(".Values.storage.size", "{{ fail `no more TLS` }}"),
            ),
            (
                "values.yaml",
                "{size: 1Gi, gone: 7, hosts: a, tag: one, tls: false}",
                "{storage: {size: 1Gi}, hosts: [a], tag: two, tls: false}",
            ),
        ],
    );
    assert_has(
        &changes(&sandbox, "rutter diff old new --explore --fail-on breaking"),
        &[
            "breaking: size is renamed to storage.size.\n",
            "breaking: gone is removed.\n",
            "breaking: hosts changes from a string to a list.\n",
            "breaking: app/templates/a.yaml no longer renders: no more TLS, with --set tls=true.\n",
            "The default of tag changes from \"one\" to \"two\".\n",
            "This change breaks existing users of the chart.\n",
        ],
    );
}

#[test]
fn a_change_that_releases_share_is_shown_once_after_the_alerts() {
    let sandbox = Sandbox::new();
    let template = |tag| {
        let pod = format!(
            "{{metadata: {{labels: {{{tag}: '{{{{ .Release.Name }}}}'}}}}, spec: {{containers: [{{name: web, image: 'web:{tag}'}}]}}}}"
        );
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: '{{{{ .Release.Name }}}}-app'}}\nspec:\n  replicas: {{{{ .Values.size | default 1 }}}}\n  template: {pod}\n"
        )
    };
    let settings = |size| {
        format!(
            "releases:\n- {{chart: app, name: web, environment: test}}\n- {{chart: app, name: shop}}\n- {{chart: app, name: blog, environment: live, values: {{size: {size}}}}}"
        )
    };
    sandbox.write_chart("app", &[]);
    sandbox.write("app/templates/a.yaml", template("one"));
    sandbox.write("rutter.yaml", settings(2));
    sandbox.shell(&format!("git init -qb main; {COMMIT}")).succeeds();
    sandbox.write("app/templates/a.yaml", template("two"));
    sandbox.write("rutter.yaml", settings(3));
    for format in ["text", "markdown"] {
        let printed = changes(&sandbox, &format!("rutter diff -o {format}"));
        let counts =
            ["will restart", "web:two", "labels.two", "spec.replicas"].map(|part| printed.matches(part).count());
        assert_eq!(counts, [1; 4], "{printed}");
        assert!(
            printed.find("will restart") < printed.find("is changed") && printed.contains("live: default/blog"),
            "{printed}"
        );
    }
    assert_has(&changes(&sandbox, "rutter diff -o json"), &["\"environment\": \"live\""]);
    assert!(changes(&sandbox, "rutter diff --environment live").starts_with("== live ==\n1 object"));
}

#[test]
fn plain_manifests_are_compared_and_their_images_listed() {
    let sandbox = Sandbox::new();
    let pod = |name, tag| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {{containers: [{{name: a, image: 'a:{tag}'}}]}}\n"
        )
    };
    sandbox.write("site/a.yaml", pod("a", 1) + "---\n" + &pod("b", 1));
    sandbox.shell(&format!("cp site/a.yaml before.yaml; git init -qb main; {COMMIT}")).succeeds();
    sandbox.write("site/a.yaml", pod("a", 1));
    sandbox.write("site/deeper/b.yml", pod("b", 2));
    for arguments in ["before.yaml site", "site --base main", "- site < before.yaml"] {
        let printed = changes(&sandbox, &format!("rutter diff {arguments}"));
        assert!(
            printed.starts_with("1 object: 0 added, 1 changed") && printed.ends_with("-   a:1\n+   a:2\n"),
            "{printed}"
        );
    }
    assert_eq!(sandbox.run("images site").succeeds().stdout, "a:1\na:2\n");
    sandbox.run("diff before.yaml site --set a=1").fails("no values to set").exits_with(2);
    sandbox.write("site/broken.yaml", "a: b\n---\na: [");
    sandbox.run("diff before.yaml site").fails("site/broken.yaml").exits_with(2);
    assert_has(&changes(&sandbox, "rm -r site; rutter diff site --base main"), &["2 deleted"]);
}

#[test]
fn what_any_upgrade_does_is_not_blamed_on_the_change() {
    let sandbox = Sandbox::new();
    let refuses = "{{ if and .Release.IsUpgrade .Values.strict }}{{ fail `give the password` }}{{ end }}";
    let template = config_map(&format!("  a: r{{{{ .Release.Revision }}}}{refuses}"));
    write_versions(
        &sandbox,
        &[
            ("templates/a.yaml", &template, &format!("{template}# note\n")),
            ("values.yaml", "strict: false", "strict: false"),
        ],
    );
    let printed = changes(&sandbox, "rutter diff old new --explore");
    assert_has(
        &printed,
        &[
            "Any upgrade, even to the old chart and values, makes this change to ConfigMap a.",
            "No explored values that worked are broken",
        ],
    );
    sandbox.run("diff old new --set strict=true").prints("rendered as an install, since both sides fail as an upgrade");
    sandbox.write("old/templates/a.yaml", config_map("  a: r1"));
    sandbox.run("diff old new --set strict=true").fails("give the password").exits_with(2);
}
