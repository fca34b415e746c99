//! Holds `diff` to real upgrades: the server installs an object of the corpus, and is then asked to apply an edit of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rutter_chart::HelmVersion;
use rutter_diff::{Concern, Diff, Secrets};
use rutter_value::Text;
use serde_json::{Value, json};

use super::edits::{KINDS_OF_EDIT, SeenValues, edit};
use super::server::{Server, as_json};
use super::upgrades::object;
use super::{Args, DEFINITION, KUBERNETES, objects};

const LEAST_AGREEMENT: f64 = 0.99;
/// Edits to try on one installed object, of which the first that gives a valid object is used.
const ATTEMPTS: usize = 30;

/// How often the server and `diff` say one thing.
#[derive(Default)]
struct Tally {
    server: usize,
    diff: usize,
    both: usize,
}

impl Tally {
    fn add(&mut self, what: &str, server: bool, diff: bool, case: &str) {
        self.server += usize::from(server);
        self.diff += usize::from(diff);
        self.both += usize::from(server && diff);
        if server != diff {
            println!("{} {what}: {case}", if server { "MISSED" } else { "false" });
        }
    }

    fn agrees(&self) -> bool {
        self.both as f64 >= LEAST_AGREEMENT * self.server.max(self.diff) as f64
    }
}

struct Judge {
    server: Server,
    /// The definition of each custom kind.
    definitions: BTreeMap<String, Text>,
    seen: SeenValues,
    random: Rng,
    installed: usize,
}

/// An object that is installed, and a valid edit of it.
struct Upgrade {
    old: Value,
    stored: Value,
    new: Value,
    place: String,
}

pub fn run(args: &Args, server: Server) -> Result<()> {
    let corpus = objects::render(args)?;
    let (seen, random) = (SeenValues::default(), Rng::with_seed(args.seed));
    let mut judge = Judge { server, definitions: BTreeMap::new(), seen, random, installed: 0 };
    for definition in corpus.iter().filter(|object| object.at("kind") == DEFINITION) {
        let kind = definition.at("spec.names.kind");
        let is_wanted = !judge.definitions.contains_key(&kind) && corpus.iter().any(|object| object.at("kind") == kind);
        if is_wanted && judge.server.define(definition)? {
            judge.definitions.insert(kind, definition.text.clone());
        }
    }
    judge.server.discover()?;
    let mut by_kind = BTreeMap::<String, Vec<Value>>::new();
    for object in corpus
        .iter()
        .filter(|object| object.at("kind") != DEFINITION && !object.calls_out() && judge.server.can_judge(object))
    {
        let mut value: Value = serde_json::from_slice(&as_json(&object.data)?)?;
        // Helm makes a hook anew, so here it is an ordinary object.
        value.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut).map(|all| all.remove("helm.sh/hook"));
        judge.seen.add(&value);
        by_kind.entry(object.at("kind")).or_default().push(value);
    }
    // A kind is drawn by the root of its count, so that the rarer ones are tried too.
    let kinds =
        Vec::from_iter(by_kind.values().flat_map(|objects| std::iter::repeat_n(objects, objects.len().isqrt())));

    let [mut changed, mut immutable, mut restart] = <[Tally; 3]>::default();
    let (mut by_edit, mut done) = (BTreeMap::<&str, usize>::new(), 0);
    while done < args.changes {
        ensure!(judge.installed < 50 * args.changes, "the server takes too few of the objects");
        let objects = judge.random.choice(&kinds).context("the charts have no object that the server knows")?;
        let (original, kind) =
            (&objects[judge.random.usize(..objects.len())], KINDS_OF_EDIT[done % KINDS_OF_EDIT.len()]);
        let Some(Upgrade { old, stored, new, place }) = judge.prepare(original, kind)? else { continue };
        let answer = judge.server.applied(&object(&new)?, true)?;
        // Whether a claim may grow depends on its volume and its class, and this server has neither.
        let requests = [&old, &new].map(|side| side.pointer("/spec/resources/requests"));
        if answer.is_err() && old["kind"] == "PersistentVolumeClaim" && requests[0] != requests[1] {
            continue;
        }
        done += 1;
        *by_edit.entry(kind).or_default() += 1;
        let diff = judge.diff(&old, &new)?;
        let values = [&old, &new].map(|side| side.pointer(&place).map_or("nothing".into(), Value::to_string));
        let case = format!(
            "{kind}, {} {place}: {:.150} -> {:.150} {}",
            old["kind"],
            values[0],
            values[1],
            answer.as_ref().err().map_or("", String::as_str)
        );
        let is_stored_differently = answer.as_ref().map_or(true, |next| contents(next) != contents(&stored));
        changed.add("change", is_stored_differently, diff.has(Concern::Change), &case);
        immutable.add("immutable", answer.is_err(), diff.has(Concern::Immutable), &case);
        if let Ok(next) = &answer {
            restart.add("restart", restarts(&stored, next), diff.has(Concern::Restart), &case);
        }
    }
    println!(
        "Kubernetes {KUBERNETES}, seed {}: {done} changes to objects of {} kinds, {by_edit:?}",
        args.seed,
        by_kind.len()
    );
    for (what, tally) in [
        ("refuses or stores something else", &changed),
        ("refuses", &immutable),
        ("has another pod template", &restart),
    ] {
        let Tally { server, diff, both } = tally;
        println!(
            "The server {what} for {server}, and diff says so for {both} of those and for {} others.",
            diff - both
        );
    }
    ensure!(
        changed.both == changed.server && immutable.agrees() && restart.agrees(),
        "diff and the server differ too much"
    );
    Ok(())
}

impl Judge {
    /// A third of the edits are made backwards, so that a default which was spelt out is also left out again.
    fn prepare(&mut self, original: &Value, kind: &str) -> Result<Option<Upgrade>> {
        let old = self.with_fresh_identity(original);
        let Ok(stored) = self.server.applied(&object(&old)?, false)? else { return Ok(None) };
        for _ in 0..ATTEMPTS {
            let Some((new, place)) = edit(kind, &old, &stored, &self.seen, &mut self.random) else { continue };
            // A refusal is the upgrade's only if the new object could be installed afresh.
            let fresh = self.with_fresh_identity(&new);
            let is_backwards = self.random.u8(..3) == 0;
            match self.server.applied(&object(&fresh)?, !is_backwards)? {
                Err(_) => {}
                Ok(_) if !is_backwards => return Ok(Some(Upgrade { old, stored, new, place })),
                Ok(stored) => {
                    return Ok(Some(Upgrade { new: with_identity_of(&old, &fresh), old: fresh, stored, place }));
                }
            }
        }
        Ok(None)
    }

    fn with_fresh_identity(&mut self, object: &Value) -> Value {
        self.installed += 1;
        with_identity_of(object, &json!({"metadata": {"name": format!("object-{}", self.installed)}}))
    }

    fn diff(&self, old: &Value, new: &Value) -> Result<Diff> {
        let definition = old["kind"].as_str().and_then(|kind| self.definitions.get(kind)).cloned().unwrap_or_default();
        let sides = [old, new].map(|side| Text::from(format!("{definition}\n---\n{side}\n")));
        Ok(Diff::of_manifests(sides.each_ref(), "default", HelmVersion::DEFAULT, Secrets::Masked)?)
    }
}

fn with_identity_of(object: &Value, other: &Value) -> Value {
    let mut object = object.clone();
    object["metadata"]["name"] = other["metadata"]["name"].clone();
    object["metadata"].as_object_mut().map(|metadata| metadata.remove("namespace"));
    object
}

/// A stored object without the server's bookkeeping.
fn contents(stored: &Value) -> Value {
    let mut contents = stored.clone();
    for field in ["managedFields", "resourceVersion", "generation"] {
        contents["metadata"][field] = Value::Null;
    }
    // This counts the changes of a DaemonSet's template, which are compared anyway.
    contents["metadata"]["annotations"]["deprecated.daemonset.template.generation"] = Value::Null;
    contents
}

/// Whether the workload's controller would replace its pods.
fn restarts(old: &Value, new: &Value) -> bool {
    let spec = &new["spec"];
    ["Deployment", "StatefulSet", "DaemonSet"].iter().any(|kind| new["kind"] == *kind)
        && old["spec"]["template"] != spec["template"]
        && spec["replicas"] != 0
        && spec["paused"] != true
        && spec["updateStrategy"]["type"] != "OnDelete"
}
