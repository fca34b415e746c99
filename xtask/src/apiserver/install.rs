//! Has the real Helm install and upgrade releases, and holds each error of `check` against what happened.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rutter_chart::Splitting;
use rutter_engine::split_documents;
use serde_json::{Value, json};

use super::copy::Copy;
use super::server::{Purpose, Server, wait_for};
use super::{Args, KUBERNETES, Object, kubelet};
use crate::programs;

const RELEASE: &str = "release-name";
const HOOK_TIMEOUT: &str = "--timeout=15s";

/// One release to install.
struct Case {
    chart: PathBuf,
    title: String,
    values: Vec<u8>,
    /// The only error to confirm, where the values are its witness.
    explored: Option<Value>,
}

#[derive(Default)]
struct Counts {
    releases: usize,
    refused: usize,
    /// Refused with no error from `check`.
    missed: usize,
    skipped: usize,
    errors: usize,
    /// How often Helm's message names the object or the file.
    named: usize,
    /// Helm stopped at another error first, or never makes the object, and the server refuses it by itself.
    refused_alone: usize,
}

struct Bench<'a> {
    args: &'a Args,
    server: &'a Server,
    home: &'a Path,
    version: &'a str,
    helm: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut server = Server::start(scratch.path(), Purpose::Installs)?;
    server.discover()?;
    let mut unconfirmed = 0;
    for version in &args.helm {
        let bench = Bench { args, server: &server, home: scratch.path(), version, helm: programs::helm(version)? };
        let mut counts = Counts::default();
        for (index, case) in bench.cases()?.iter().enumerate() {
            let namespace = format!("h{}-{index}", version.replace('.', "-"));
            bench.judge(case, &namespace, &mut counts).with_context(|| case.title.clone())?;
        }
        let Counts { releases, refused, missed, skipped, errors, named, refused_alone } = counts;
        println!(
            "Helm {version}, Kubernetes {KUBERNETES}: {releases} releases, of which {refused} are refused; {skipped} skipped."
        );
        println!("Of {errors} errors, Helm names {named}, and the server refuses the objects of {refused_alone} more.");
        println!("{missed} releases are refused with no error from check.");
        unconfirmed += errors - named - refused_alone;
    }
    ensure!(unconfirmed == 0, "{unconfirmed} errors are not confirmed");
    Ok(())
}

fn errors_of(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"].as_array().into_iter().flatten().filter(|finding| finding["severity"] == "error")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Bench<'_> {
    fn rutter(&self, verb: &str, chart: &Path, flags: &[String]) -> Result<Output> {
        let mut command = Command::new(&self.args.rutter);
        command.arg(verb).arg(chart).args(["--kube-version", KUBERNETES, "--helm-version", self.version]).args(flags);
        Ok(command.output()?)
    }

    fn check(&self, chart: &Path, flags: &[String]) -> Result<Value> {
        let output = self.rutter("check", chart, &[flags, &["--format=json".to_owned()]].concat())?;
        serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }

    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for folder in &self.args.folders {
            for chart in rutter_chart::find::some_charts_below(&Default::default(), &folder.to_string_lossy())? {
                let case = |name: String, values, explored| Case {
                    chart: chart.clone().into(),
                    title: format!("{chart} {name}"),
                    values,
                    explored,
                };
                if self.args.explore {
                    let report = self.check(chart.as_ref(), &["--explore".to_owned()])?;
                    for error in errors_of(&report).filter(|error| error["witness"] != json!({})) {
                        let values = error["witness"].to_string();
                        cases.push(case(values.chars().take(200).collect(), values.into(), Some(error.clone())));
                    }
                    continue;
                }
                cases.push(case("(defaults)".into(), b"{}".into(), None));
                let mut files: Vec<_> = fs::read_dir(Path::new(&chart).join("ci"))
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|it| it.path())
                    .collect();
                files.sort();
                for file in files.iter().filter(|file| file.to_string_lossy().ends_with("-values.yaml")) {
                    cases.push(case(file.file_name().unwrap_or_default().display().to_string(), fs::read(file)?, None));
                }
            }
        }
        Ok(cases)
    }

    fn judge(&self, case: &Case, namespace: &str, counts: &mut Counts) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let values = folder.path().join("values.yaml");
        fs::write(&values, &case.values)?;
        let flags = [format!("--values={}", values.display()), format!("--namespace={namespace}")];
        if self.args.only_errors && errors_of(&self.check(&case.chart, &flags)?).next().is_none() {
            return Ok(());
        }
        let needs_flags = case
            .explored
            .as_ref()
            .is_some_and(|error| error["witnessFlags"].as_array().is_some_and(|all| all.len() > 1));
        let copy = Copy::new(&case.chart, folder.path().join("chart"))
            .ok()
            .filter(|copy| !copy.has_remote_schemas() && !needs_flags);
        let Some((copy, objects, report)) = copy.map(|copy| self.prepare(copy, &flags)).transpose()?.flatten() else {
            println!(
                "skipped {}: it does not load, or needs a remote schema, a webhook or another cluster",
                case.title
            );
            counts.skipped += 1;
            return Ok(());
        };
        let (is_refused, said) = self.install_and_upgrade(&copy, namespace, &flags)?;
        counts.releases += 1;
        counts.refused += usize::from(is_refused);
        let errors: Vec<&Value> =
            case.explored.as_ref().map_or_else(|| errors_of(&report).collect(), |error| vec![error]);
        if is_refused && errors.is_empty() {
            counts.missed += 1;
            println!("missed {}: {}", case.title, said.trim().chars().take(500).collect::<String>());
        }
        for error in errors {
            counts.errors += 1;
            let title = text(&error["object"]).split(", at").next().unwrap_or_default();
            let object = objects.iter().flat_map(Object::unlisted).find(|object| object.title().trim() == title);
            if (is_refused || error["rule"] == "unknown-field") && is_named(error, title, &said) {
                counts.named += 1;
            } else if object
                .map(|object| self.server.applied(&object, true).map(Result::err))
                .transpose()?
                .flatten()
                .is_some()
            {
                counts.refused_alone += 1;
            } else {
                let said: String = said.trim().chars().take(500).collect();
                println!(
                    "UNCONFIRMED {}: {}:{} {}\n  Helm: {said}",
                    case.title, error["file"], error["line"], error["message"]
                );
            }
        }
        self.helm(&["uninstall", RELEASE, "--no-hooks", "--ignore-not-found"], &flags[1..])?;
        self.server.remove_definitions()
    }

    /// Takes out what the server would call, and gives it a definition for each kind that has none. Returns the objects and
    /// the report of `check` on what is left, or nothing if it cannot be made safe.
    fn prepare(&self, copy: Copy, flags: &[String]) -> Result<Option<(Copy, Vec<Object>, Value)>> {
        let mut flags = flags.to_vec();
        for kind in self.check(&copy.folder, &flags)?["summary"]["kindsWithoutSchema"].as_array().into_iter().flatten()
        {
            let (api_version, kind) = text(kind).split_once(' ').unwrap_or_default();
            if self.server.define(&open_definition(api_version, kind)?)? {
                flags.push(format!("--api-versions={api_version},{api_version}/{kind}"));
            }
        }
        for _ in 0..3 {
            let objects = self.objects(&copy, &flags)?;
            let calling: Vec<&Object> = objects.iter().filter(|object| object.calls_out()).collect();
            if calling.is_empty() {
                let report = self.check(&copy.folder, &flags)?;
                return Ok(Some((copy, objects, report)));
            }
            for object in calling {
                let text = object.text.to_str();
                let source = text.lines().find_map(|line| line.strip_prefix("# Source: "));
                if source.is_none_or(|source| copy.empty(source).is_err()) {
                    return self.server.remove_definitions().map(|()| None);
                }
            }
        }
        self.server.remove_definitions().map(|()| None)
    }

    /// What the install and the upgrade would make, with the APIs that the cluster serves.
    fn objects(&self, copy: &Copy, flags: &[String]) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        for mode in ["--include-crds", "--is-upgrade"] {
            let served = format!("--api-versions={}", self.server.api_versions().join(","));
            let output = self.rutter("template", &copy.folder, &[flags, &[mode.to_owned(), served]].concat())?;
            objects.extend(
                split_documents(&output.stdout.into(), Splitting::KeepEveryEnd).into_iter().filter_map(Object::read),
            );
        }
        Ok(objects)
    }

    /// Whether anything was refused, and all that Helm and the controllers said.
    fn install_and_upgrade(&self, copy: &Copy, namespace: &str, flags: &[String]) -> Result<(bool, String)> {
        self.server.add_namespace(namespace, &[])?;
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        wait_for("the default account", || {
            self.server.request("GET", &account, b"").ok().filter(|it| it.status == 200)
        })?;
        let chart = copy.folder.to_string_lossy();
        let mut output = self.helm(&["install", RELEASE, &chart, HOOK_TIMEOUT, "--take-ownership"], flags)?;
        let mut said = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            copy.bump()?;
            // A time that counts seconds must differ too.
            std::thread::sleep(Duration::from_secs(1));
            output = self.helm(&["upgrade", RELEASE, &chart, HOOK_TIMEOUT, "--take-ownership"], flags)?;
            said += &String::from_utf8_lossy(&output.stderr);
        }
        let events = self
            .server
            .list(&format!("/api/v1/namespaces/{namespace}/events?fieldSelector=reason=FailedCreate"), "items")?;
        let invalid_pods: Vec<&str> =
            events.iter().map(|event| text(&event["message"])).filter(|it| it.contains("is invalid")).collect();
        Ok((!output.status.success() || !invalid_pods.is_empty(), said + &invalid_pods.join("\n")))
    }

    /// Runs Helm, and lets the pods of its hooks end meanwhile.
    fn helm(&self, words: &[&str], flags: &[String]) -> Result<Output> {
        let mut command = Command::new(&self.helm);
        command
            .args(words)
            .args(flags)
            .env_clear()
            .env("HOME", self.home)
            .env("KUBECONFIG", self.home.join("kubeconfig"));
        // Definitions come and go, so nothing about them may be cached.
        _ = fs::remove_dir_all(self.home.join(".kube"));
        std::thread::scope(|scope| {
            let helm = scope.spawn(|| command.output());
            while !helm.is_finished() {
                kubelet::end_pods(self.server)?;
                std::thread::sleep(Duration::from_millis(150));
            }
            Ok(helm.join().ok().context("Helm's thread failed")??)
        })
    }
}

/// Whether what Helm said is about this error: it has the object's name, a file on the error's trail, or the rule's sign.
fn is_named(error: &Value, title: &str, said: &str) -> bool {
    let (kind, name) = title.split_once(' ').unwrap_or((title, ""));
    let places = error["related"].as_array().into_iter().flatten().chain([error]);
    let mut files =
        places.filter_map(|place| text(&place["file"]).rsplit('/').next()).filter(|file| *file != "values.yaml");
    match text(&error["rule"]) {
        "release-size" => said.contains("1048576") || said.contains("too large"),
        "hook-order" => said.contains("pre-install"),
        "values-schema" => said.contains("schema"),
        "dependencies" => said.contains("missing in charts/"),
        "unknown-field" if said.contains("unknown field") => true,
        _ if name.is_empty() && !kind.is_empty() => said.contains("name"),
        _ => {
            !name.is_empty() && said.contains(name) && said.to_lowercase().contains(&kind.to_lowercase())
                || files.any(|file| said.contains(file))
        }
    }
}

/// A definition that takes any object of a kind.
fn open_definition(api_version: &str, kind: &str) -> Result<Object> {
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    });
    Object::read(definition.to_string().into()).context("a definition is a map")
}
