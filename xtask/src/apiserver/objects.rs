//! Compares the verdicts of `check` with the server's on single objects: those of real charts, and seeded mutations of
//! them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use rutter_chart::{LoadOptions, Splitting};
use rutter_check::{Checker, Finding, PodSecurity, Rule, Severity};
use rutter_engine::{KubeVersion, Options, split_documents};
use rutter_value::Text;

use super::server::{Purpose, Server};
use super::{Args, DEFINITION, KUBERNETES, Object, mutate};

const LEAST_CAUGHT: f64 = 0.95;
const LEVELS: [(&str, PodSecurity); 2] = [("baseline", PodSecurity::Baseline), ("restricted", PodSecurity::Restricted)];

pub struct Judges {
    pub server: Server,
    pub checker: Checker,
}

/// Why each judge refuses an object, if it does.
struct Verdicts {
    server: Option<String>,
    check: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut objects = render(args)?;
    let scratch = tempfile::tempdir()?;
    let mut judges = Judges::start(&objects, scratch.path())?;
    objects.retain(|object| judges.server.can_judge(object));
    let verdicts: Vec<Verdicts> = objects.par_iter().map(|object| judges.judge(object)).collect::<Result<_>>()?;
    let mut accepted = Vec::new();
    let [mut errors, mut upheld, mut missed] = [0; 3];
    for (object, verdicts) in objects.iter().zip(verdicts) {
        errors += usize::from(verdicts.check.is_some());
        match (verdicts.server, verdicts.check) {
            (Some(_), Some(_)) => upheld += 1,
            (None, Some(error)) => println!("FALSE ERROR {}: {error}", object.title()),
            (Some(cause), None) => {
                missed += 1;
                println!("missed {}: {cause}", object.title());
            }
            (None, None) => accepted.extend((object.at("kind") != DEFINITION).then_some(object)),
        }
    }
    let (caught, false_errors, harmless) = judges.mutations(&accepted, args)?;
    let (admissions, disagreements) = judges.pod_security(&accepted)?;
    println!("Kubernetes {KUBERNETES}, {} distinct objects, seed {}", objects.len(), args.seed);
    println!("The server refuses {upheld} of the {errors} objects with an error, and {missed} others.");
    println!("Of {} mutations that it refuses, check catches {caught}.", args.mutations);
    println!("Of {harmless} mutations that it accepts, check gives an error for {false_errors}.");
    println!("Of {admissions} verdicts by the Pod Security Standards, {disagreements} differ from the server's.");
    ensure!(
        upheld == errors && disagreements == 0 && caught as f64 >= LEAST_CAUGHT * args.mutations as f64,
        "check and the server differ too much"
    );
    Ok(())
}

impl Judges {
    /// Both get the first definition of each custom kind that is in use.
    pub fn start(objects: &[Object], scratch: &Path) -> Result<Judges> {
        let mut server = Server::start(scratch, Purpose::DryRuns)?;
        let mut options = Options::default();
        options.kube_version = Some(KubeVersion::parse(KUBERNETES).map_err(|error| anyhow!(error))?);
        let mut checker = Checker::new(options, LoadOptions::default())?;
        let mut wanted: BTreeSet<String> = objects.iter().map(|object| object.at("kind")).collect();
        for (index, definition) in objects.iter().enumerate().filter(|(_, object)| object.at("kind") == DEFINITION) {
            if wanted.contains(&definition.at("spec.names.kind")) && server.define(definition)? {
                wanted.remove(&definition.at("spec.names.kind"));
                let file = scratch.join(format!("{index}.yaml"));
                fs::write(&file, &*definition.text)?;
                checker.add_definitions(&Default::default(), &file)?;
            }
        }
        server.discover()?;
        Ok(Judges { server, checker })
    }

    fn judge(&self, object: &Object) -> Result<Verdicts> {
        let findings = self.checker.check_text("object", &object.text).findings;
        // The server takes a StatefulSet with a long name, and refuses only its pods. `--install` judges that.
        let is_refused_later =
            |finding: &Finding| object.at("kind") == "StatefulSet" && finding.message.ends_with("the most is 52");
        let error =
            findings.into_iter().find(|finding| finding.severity == Severity::Error && !is_refused_later(finding));
        let check = error.map(|error| format!("{} ({})", error.message, error.object_and_field().unwrap_or_default()));
        Ok(Verdicts { server: self.server.refusal(object)?, check })
    }

    /// How many verdicts were compared, and how many differ.
    fn pod_security(&mut self, objects: &[&Object]) -> Result<(usize, usize)> {
        let with_pods: Vec<_> = objects.iter().filter(|object| object.text.to_str().contains("containers")).collect();
        let mut disagreements = 0;
        for (name, level) in LEVELS {
            self.server.add_namespace(name, &[("pod-security.kubernetes.io/warn", name)])?;
            self.checker.pod_security = Some(level);
            for object in &with_pods {
                let findings = self.checker.check_text("object", &object.text).findings;
                let violation =
                    findings.iter().find(|finding| finding.rule == Rule::PodSecurity).map(|finding| &finding.message);
                let warning = self.server.pod_security_warning(object, name)?;
                if violation.is_some() != warning.is_some() {
                    disagreements += 1;
                    println!(
                        "POD SECURITY {name}, {}: check says {violation:?}, the server {warning:?}",
                        object.title()
                    );
                }
            }
        }
        Ok((LEVELS.len() * with_pods.len(), disagreements))
    }

    /// How many refused mutations were caught; and how many accepted ones got an error, out of how many.
    fn mutations(&self, objects: &[&Object], args: &Args) -> Result<(usize, usize, usize)> {
        ensure!(!objects.is_empty(), "the server accepts no object, so there is nothing to mutate");
        let mut random = fastrand::Rng::with_seed(args.seed);
        let [mut refused, mut caught, mut false_errors, mut harmless] = [0; 4];
        while refused < args.mutations {
            let mut object = objects[random.usize(..objects.len())].data.clone();
            let Some(change) = mutate::mutate(&mut object, &mut random) else { continue };
            let object = Object { text: rutter_yaml::write(&object.to_value())?.into(), data: object };
            let Verdicts { server, check } = self.judge(&object)?;
            refused += usize::from(server.is_some());
            harmless += usize::from(server.is_none());
            match (server, check) {
                (Some(_), Some(_)) => caught += 1,
                (Some(cause), None) => println!("missed mutation, {change}: {cause}"),
                (None, Some(error)) => {
                    false_errors += 1;
                    println!("false error on a mutation, {change}: {error}");
                }
                (None, None) => {}
            }
        }
        Ok((caught, false_errors, harmless))
    }
}

/// The distinct objects of every release that renders, in a fixed order.
pub fn render(args: &Args) -> Result<Vec<Object>> {
    let rutter = args.rutter.canonicalize().with_context(|| args.rutter.display().to_string())?;
    let releases: Vec<_> = args.folders.iter().map(|folder| releases(folder)).collect::<Result<_>>()?;
    let render = |(folder, words): &(PathBuf, Vec<String>)| -> Result<Vec<Text>> {
        let fixed = ["--include-crds", "--kube-version", KUBERNETES, "--seed", "0"];
        let output =
            Command::new(&rutter).args(words).args(fixed).env("SOURCE_DATE_EPOCH", "0").current_dir(folder).output()?;
        Ok(split_documents(&output.stdout.into(), Splitting::KeepEveryEnd))
    };
    let documents: Vec<Vec<Text>> = releases.concat().par_iter().map(render).collect::<Result<_>>()?;
    let distinct: BTreeSet<Text> = documents.into_iter().flatten().collect();
    Ok(distinct.into_par_iter().filter_map(Object::read).collect())
}

/// The folder to run in, and the arguments, for each release.
fn releases(folder: &Path) -> Result<Vec<(PathBuf, Vec<String>)>> {
    let Ok(cases) = fs::read_to_string(folder.join("cases.jsonl")) else {
        let charts = rutter_chart::find::some_charts_below(&Default::default(), &folder.to_string_lossy())?;
        return Ok(charts.into_iter().map(|chart| (".".into(), vec!["template".into(), chart])).collect());
    };
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line)?;
        let words: Vec<String> = serde_json::from_value(case["args"].clone())?;
        Ok((folder.join(case["cwd"].as_str().unwrap_or(".")), words))
    };
    let mut releases = cases.lines().map(case).collect::<Result<Vec<_>>>()?;
    releases.retain(|(_, words)| {
        words.first().is_some_and(|verb| verb == "template") && words.iter().all(|word| !word.contains("output-dir"))
    });
    Ok(releases)
}
