//! `rutter create`.

use crate::real::with_helm;
use crate::support::Sandbox;

const STARTER: &str = ".local/share/helm/starters/base";

fn write_starter(sandbox: &Sandbox) {
    sandbox.write_chart(&format!("{STARTER}/charts/db"), &[]);
    let files: [(&str, &[u8]); 7] = [
        ("Chart.yaml", b"{apiVersion: v2, name: <CHARTNAME>, version: 9.0.0, dependencies: [{name: db}]}"),
        ("charts/db/Chart.yaml", b"{apiVersion: v2, name: db, version: 1.0.0}"),
        ("values.yaml", b"\xef\xbb\xbf# Of <CHARTNAME>\r\nname: <CHARTNAME>"),
        ("values.schema.json", br#"{"title": "<CHARTNAME>"}"#),
        ("templates/a.yaml", b"{{/* \xff */}}<CHARTNAME>: <CHARTNAME>\n"),
        (".helmignore", b"ignored\n"),
        ("ignored", b""),
    ];
    files.iter().for_each(|(name, contents)| sandbox.write(&format!("{STARTER}/{name}"), contents));
}

#[test]
fn a_new_chart_is_clean_and_passes_its_tests_whatever_its_name() {
    let sandbox = Sandbox::new();
    for name in ["web", "new/folder/My_app.v2", "true", "123", &"a".repeat(250)] {
        sandbox.run(&format!("create {name}")).prints(&format!("Creating {name}\n"));
        sandbox
            .run(&format!("check {name} --explore --pod-security restricted"))
            .prints(" 0 templates never gave output");
        sandbox.run(&format!("test {name} --check")).prints("4 passed, 4 total");
        sandbox.run(&format!("lint {name} --strict")).succeeds();
    }
    let packed = sandbox.shell("rutter package web; tar -tf web-0.1.0.tgz").prints("web/templates/service.yaml").stdout;
    assert!(!packed.contains("/ci/") && !packed.contains("/tests/"), "{packed}");
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::with_files(&[("web/values.yaml", "mine"), ("file", ""), ("api/README.md", "mine")]);
    sandbox.run("create web").fails("web/values.yaml already exists");
    assert_eq!((sandbox.names("web").len(), sandbox.read("web/values.yaml").as_str()), (1, "mine"));
    sandbox
        .shell("mkdir link; ln -s ../absent link/Chart.yaml; rutter create link")
        .fails("link/Chart.yaml already exists");
    sandbox.run("create file").fails("already exists and is not a directory");

    sandbox.shell("cd api; rutter create .; rutter show chart .").prints("name: api");
    assert_eq!(sandbox.read("api/README.md"), "mine");
}

#[test]
fn a_bad_name_or_starter_makes_no_folder() {
    let sandbox = Sandbox::new();
    sandbox.run("create 'a b'").fails("must match the regular expression");
    sandbox.run("create ''").fails("between 1 and 250 characters");
    sandbox.run(&format!("create {}", "a".repeat(251))).fails("between 1 and 250 characters");
    sandbox.run("create web --starter absent").fails("could not load");
    assert_eq!(sandbox.names(""), [""; 0]);
}

#[test]
fn a_starter_gets_the_name_in_its_templates_and_values() {
    let sandbox = Sandbox::new();
    write_starter(&sandbox);
    sandbox.run("create web -p base").warns("does not list the starter's dependencies");
    assert_eq!(
        sandbox.names("web"),
        [".helmignore", "Chart.yaml", "charts", "templates", "values.schema.json", "values.yaml"]
    );
    assert_eq!(sandbox.read("web/values.yaml"), "# Of web\r\nname: web");
    sandbox.run("template web").prints("web: web").prints("chart: db-1.0.0");
}

#[test]
#[ignore = "needs Helm"]
fn helm_makes_the_same_files_of_a_starter_and_refuses_the_same_names() {
    let sandbox = with_helm();
    write_starter(&sandbox);
    sandbox.shell(&format!("rutter package {STARTER}; mv ./*.tgz base.tgz; touch file")).succeeds();
    for (index, arguments) in ["web -p base", "'a b' -p base", "a/true -p ~/base.tgz"].iter().enumerate() {
        let script = format!(
            "for tool in helm rutter; do mkdir $tool-{index}; (cd $tool-{index}; $tool create {arguments} > said); done
             diff -r -x '*.tgz' helm-{index} rutter-{index}"
        );
        sandbox.shell(&script).succeeds();
    }
    for arguments in ["'a b'", "é", "file", "web -p absent", &"a".repeat(251)] {
        let [helm, rutter] = ["helm", "rutter"].map(|tool| sandbox.shell(&format!("{tool} create {arguments}")));
        assert_eq!((rutter.status, rutter.stdout, rutter.stderr), (helm.status, helm.stdout, helm.stderr));
    }
}

#[test]
#[ignore = "needs Helm"]
fn helm_lints_and_renders_a_new_chart_to_the_same_bytes() {
    let sandbox = with_helm();
    sandbox.run("create web").succeeds();
    for command in
        ["lint web --strict", "template web", "template web -f web/ci/public-values.yaml --set httpRoute.enabled=true"]
    {
        let [helm, rutter] = ["helm", "rutter"].map(|tool| sandbox.shell(&format!("{tool} {command}")).succeeds());
        assert_eq!(rutter.stdout, helm.stdout);
    }
}
