//! Varies the values themselves, once the search has reached the branches.
//!
//! A branch that works with its default can still break with two items, with a number from `--set`, or with another name.
//! Each [`Variation`] changes all the values of one sort at once, on top of the few scenarios that together reach the most.
//! A variation without a group has no render of its own, and goes along with one that is made anyway.
//! Equal values change alike, so two that a user keeps in step stay in step.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use rutter_report::line_at;
use rutter_trace::{Trace, ValueRead};
use rutter_value::{Data, DataMap};
use rutter_yaml::Step;

use super::batch::Batch;
use super::explorer::{Explorer, Purpose};
use super::observation::Base;
use super::usage_site::{UsageSite, Use};
use crate::reuse::ArmKey;
use crate::rule::Rule;
use crate::scenario::{Choice, Path, Provenance, Scenario, Setting, overlap};

const MAX_BASES: usize = 16;
const MAX_MODES: usize = 10;
/// While a chart has fewer renders of variations than this, one that found none to go along with gets its own.
const FEW_RENDERS: usize = 3;
/// Breaks plain YAML, and double quotes that are written by hand.
const TEXT_WITH_SIGNS: &str = "Shop: the \"new\" one";
const DIGEST: &str = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// What one variation sets.
type Changes = Vec<(Setting, Choice)>;

/// One of the values, and where a render read it.
struct Read {
    path: Path,
    /// The number of each template that read it, and the offset there.
    sites: Vec<(u32, usize)>,
    /// An action prints the value as the text of a block scalar.
    is_block_text: bool,
    /// The value holds free text, and a `range` prints its entries one by one.
    is_ranged_text: bool,
    /// A key that the template writes after the value's own entries, into the same map.
    key_after: Option<String>,
}

/// What a variation knows of a value that a render read.
struct Seen<'a> {
    path: &'a [Step],
    /// The last key, in lower case.
    key: String,
    now: Option<&'a Data>,
    default: Option<&'a Data>,
    /// The map around the value, in the defaults.
    siblings: Option<&'a Data>,
    read: &'a Read,
}

struct Variation {
    vary: fn(&Seen) -> Option<Data>,
    /// The rules whose findings are the chart's bug. Without any, the values count as made up.
    trusted_for: &'static [Rule],
    /// The variations of one group change different values, and share a render.
    group: Option<usize>,
}

#[rustfmt::skip]
const REFERENCES: [Rule; 7] = [
    Rule::DanglingReference, Rule::UnknownTargetPort, Rule::ServiceWithoutPods, Rule::SelectorMismatch,
    Rule::UnmatchedSelector, Rule::InconsistentNamespace, Rule::MissingVolume,
];

const GROUPS: usize = 4;

const VARIATIONS: [Variation; 14] = [
    Variation { vary: second_item, trusted_for: &[], group: Some(0) },
    // Two numbers that are compared differ in type only if one of them comes from `--set`.
    Variation {
        vary: |seen| integer_from_set(seen).filter(|_| seen.path[0] < Step::key("m")),
        trusted_for: &[Rule::RenderError],
        group: Some(1),
    },
    Variation {
        vary: |seen| integer_from_set(seen).filter(|_| seen.path[0] >= Step::key("m")),
        trusted_for: &[Rule::RenderError],
        group: Some(2),
    },
    Variation { vary: number_by_name, trusted_for: &[Rule::WrongType], group: Some(1) },
    Variation { vary: existing_claim, trusted_for: &[Rule::UnusedStorage], group: Some(2) },
    Variation { vary: other_name, trusted_for: &REFERENCES, group: Some(3) },
    Variation {
        vary: |seen| other_port(seen).filter(|_| seen.key != "targetport"),
        trusted_for: &[Rule::UndeclaredPort, Rule::BlockedPort],
        group: Some(0),
    },
    // A user who changes `targetPort` knows where the program listens, whatever the container declares.
    Variation {
        vary: |seen| other_port(seen).filter(|_| seen.key == "targetport"),
        trusted_for: &[Rule::BlockedPort],
        group: Some(0),
    },
    Variation { vary: tag_with_digest, trusted_for: &[Rule::InvalidLabel], group: Some(1) },
    Variation { vary: several_lines, trusted_for: &[Rule::InvalidYaml], group: Some(2) },
    Variation { vary: password_with_signs, trusted_for: &[Rule::InvalidYaml], group: Some(1) },
    Variation { vary: text_with_signs, trusted_for: &[Rule::InvalidYaml], group: None },
    Variation { vary: without_optional_keys, trusted_for: &[Rule::RenderError, Rule::InvalidYaml], group: None },
    Variation { vary: colliding_key, trusted_for: &[Rule::DuplicateKey], group: None },
];

fn second_item(seen: &Seen) -> Option<Data> {
    match seen.now? {
        Data::List(items) if let [only] = &items[..] => Some(Data::List(vec![only.clone(), sibling_of(only)])),
        Data::Map(entries)
            if entries.len() == 1
                && seen.default.is_some_and(|default| default.as_map().is_some_and(DataMap::is_empty)) =>
        {
            let (key, value) = entries.first()?;
            let second = (format!("{key}2").into(), sibling_of(value));
            Some(Data::Map(entries.clone().into_iter().chain([second]).collect()))
        }
        _ => None,
    }
}

/// An item like this one, which differs in what tells items apart.
fn sibling_of(item: &Data) -> Data {
    match item {
        Data::Str(mode) if mode == "ReadWriteOnce" => Data::Str("ReadOnlyMany".into()),
        Data::Str(family) if family == "IPv4" => Data::Str("IPv6".into()),
        Data::Str(text) if text.last().is_some_and(u8::is_ascii_lowercase) => Data::Str(format!("{text}2").into()),
        Data::Float(number) => Data::Float(number + 1.0),
        Data::Map(entries) => {
            let is_identity = |key: &str| {
                ["name", "port", "path", "host", "metadata"].iter().any(|end| key.to_lowercase().ends_with(end))
            };
            let entry = |(key, value): (&rutter_value::Text, &Data)| {
                // Only `metadata` is entered, which bounds the depth.
                let is_varied = is_identity(&key.to_str()) && value.get("metadata").is_none();
                (
                    key.clone(),
                    if is_varied && (key == "metadata" || value.as_map().is_none()) {
                        sibling_of(value)
                    } else {
                        value.clone()
                    },
                )
            };
            Data::Map(entries.iter().map(entry).collect())
        }
        other => other.clone(),
    }
}

/// `--set` gives an integer where a values file gives a float.
fn integer_from_set(seen: &Seen) -> Option<Data> {
    let is_plain_key = |step: &Step| matches!(step, Step::Key(key) if key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
    match seen.default? {
        Data::Float(number)
            if number.fract() == 0.0 && seen.now == seen.default && seen.path.iter().all(is_plain_key) =>
        {
            Some(Data::Int(*number as i64))
        }
        _ => None,
    }
}

/// A key such as `maxProcs` takes a number, even where its default is empty.
fn number_by_name(seen: &Seen) -> Option<Data> {
    let is_number = ["max", "num"].iter().any(|start| seen.key.starts_with(start)) && !seen.key.ends_with("size")
        || ["count", "seconds", "duration", "threads", "workers", "retries"].iter().any(|end| seen.key.ends_with(end));
    let is_empty = seen
        .default
        .is_some_and(|default| *default == Data::Null || default.as_text().is_some_and(|text| text.is_empty()));
    (is_number && is_empty).then_some(Data::Float(4.0))
}

fn existing_claim(seen: &Seen) -> Option<Data> {
    (seen.key == "existingclaim").then(|| Data::Str("example".into()))
}

fn other_name(seen: &Seen) -> Option<Data> {
    let now = seen.now.and_then(Data::as_text).map(|text| text.to_str());
    let is_word = |name: &str| name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let name = match &*seen.key {
        "namespaceoverride" => "elsewhere".to_owned(),
        "nameoverride" | "fullnameoverride"
            if now.as_ref().is_none_or(|now| now.is_empty()) && seen.default.is_some() =>
        {
            "renamed".to_owned()
        }
        key if key.ends_with("name") && !key.starts_with("existing") && seen.now == seen.default => {
            now.filter(|now| is_word(now))?.into_owned() + "-b"
        }
        _ => return None,
    };
    Some(Data::Str(name.into()))
}

fn other_port(seen: &Seen) -> Option<Data> {
    let is_port = seen
        .path
        .iter()
        .rev()
        .take(2)
        .any(|step| matches!(step, Step::Key(key) if key.to_lowercase().trim_end_matches('s').ends_with("port")));
    let is_of_the_node = ["node", "host"].iter().any(|word| seen.key.starts_with(word));
    match seen.now? {
        Data::Float(port) if is_port && !is_of_the_node && (1.0..29_000.0).contains(port) => {
            Some(Data::Float(port + 111.0))
        }
        _ => None,
    }
}

/// A chart with a key of its own for the digest expects it there.
fn tag_with_digest(seen: &Seen) -> Option<Data> {
    let has_own_key =
        ["digest", "sha", "sha256"].iter().any(|key| seen.siblings.is_some_and(|map| map.get(key).is_some()));
    (matches!(&*seen.key, "tag" | "imagetag") && !has_own_key).then(|| Data::Str(format!("1.2.3{DIGEST}").into()))
}

fn several_lines(seen: &Seen) -> Option<Data> {
    (seen.read.is_block_text && seen.default.is_none_or(|default| matches!(default, Data::Str(_) | Data::Null)))
        .then(|| Data::Str("first line\nsecond line".into()))
}

/// A generated password may have any sign in it. This one breaks plain YAML, and quotes that are written by hand.
fn password_with_signs(seen: &Seen) -> Option<Data> {
    let is_text = seen.default.is_some_and(|default| matches!(default, Data::Str(_) | Data::Null));
    let is_name_of_secret = ["existing", "secret"].iter().any(|word| seen.key.contains(word));
    (seen.key.ends_with("password") && is_text && !is_name_of_secret).then(|| Data::Str("a\": b".into()))
}

/// Whether a key is for a map or a list of annotations or of environment variables, whose values are any text.
fn holds_free_text(key: &str) -> bool {
    ["annotations", "env", "envs", "envvars", "environment"].iter().any(|end| key.ends_with(end))
}

/// Prose, JSON and patterns have `"` and `: ` in them. Names, addresses and the like do not.
fn text_with_signs(seen: &Seen) -> Option<Data> {
    const PROSE: [&str; 8] = ["description", "message", "title", "subject", "comment", "banner", "motd", "displayname"];
    let text = || Data::Str(TEXT_WITH_SIGNS.into());
    match seen.now? {
        Data::Str(now) if PROSE.iter().any(|end| seen.key.ends_with(end)) && !now.contains(&b'\n') => Some(text()),
        Data::Map(entries) if seen.read.is_ranged_text && entries.values().all(|value| value.as_text().is_some()) => {
            Some(Data::Map(entries.clone().into_iter().chain([("example".into(), text())]).collect()))
                .filter(|_| !entries.is_empty())
        }
        Data::List(items) if seen.read.is_ranged_text => {
            let mut item = items.first().filter(|item| item.get("name").is_some())?.as_map()?.clone();
            *item.get_mut("value".as_bytes())? = text();
            Some(Data::List(vec![Data::Map(item)]))
        }
        _ => None,
    }
}

/// Whether Kubernetes lets an item of this list do without a key, so that users leave it out.
pub(super) fn is_optional_in_item(list: &[Step], key: &str) -> bool {
    let Some(Step::Key(name)) = list.last() else { return false };
    let is_list_of = |end| name.to_lowercase().ends_with(end);
    match key {
        "annotations" | "labels" | "resources" | "env" => true,
        "protocol" | "nodePort" | "hostPort" => is_list_of("ports"),
        "subPath" | "readOnly" => is_list_of("mounts"),
        "secretName" => is_list_of("tls"),
        _ => false,
    }
}

fn without_optional_keys(seen: &Seen) -> Option<Data> {
    let items = seen.now?.as_list()?;
    let bare = |item: &Data| {
        let mut entries = item.as_map()?.clone();
        entries.retain(|key, _| !is_optional_in_item(seen.path, &key.to_str()));
        (!entries.is_empty()).then_some(Data::Map(entries))
    };
    items.iter().map(bare).collect::<Option<Vec<_>>>().filter(|bare| bare != items).map(Data::List)
}

/// A user sets an annotation that the chart sets too, in order to change it.
fn colliding_key(seen: &Seen) -> Option<Data> {
    let mut entries = seen.now?.as_map().filter(|entries| !entries.is_empty())?.clone();
    let key = seen.read.key_after.as_deref()?;
    entries.insert(key.into(), Data::Str(if key.ends_with("/port") { "9090" } else { "example" }.into()));
    Some(Data::Map(entries))
}

/// Whether the line at an offset is one bare action, and the first line of a block scalar.
fn is_block_text(source: &[u8], offset: usize) -> bool {
    let line = line_at(source, offset);
    let action = source[line.clone()].trim_ascii().strip_prefix(b"{{ ");
    action.is_some_and(|action| action.iter().filter(|byte| **byte == b' ').count() == 1)
        && [&b": |"[..], b": |-"].iter().any(|end| source[..line.start].trim_ascii_end().ends_with(end))
}

/// The first key that follows the block which prints a map, at the same indent, and that users set for some other tool.
/// Any other key there is the chart's own business. `offset` is that of the condition around the block.
fn key_after(source: &[u8], offset: usize) -> Option<String> {
    #[rustfmt::skip]
    const FOR_TOOLS: [&str; 9] = [
        "prometheus.io/scrape", "prometheus.io/port", "prometheus.io/path", "kubernetes.io/ingress.", "ingress.kubernetes.io/",
        "service.beta.kubernetes.io/", "cert-manager.io/cluster-issuer", "sidecar.istio.io/", "linkerd.io/inject",
    ];
    let lines = source[line_at(source, offset).start..].split(|byte| *byte == b'\n');
    let mut lines = lines.map(|line| str::from_utf8(line).unwrap_or_default().trim_end());
    let block = lines.by_ref().take(3).find(|line| line.contains("indent "))?;
    let indent: usize = block.rsplit_once("indent ")?.1.trim_end_matches(['}', '-', ' ']).parse().ok()?;
    let own = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with("{{"));
    let keys = own.map_while(|line| Some(line.strip_prefix(&" ".repeat(indent))?.split_once(':')?.0.trim_matches('"')));
    let is_plain = |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || "./-_".contains(c));
    keys.take_while(is_plain).find(|key| FOR_TOOLS.iter().any(|word| key.contains(word))).map(str::to_owned)
}

impl Explorer<'_, '_> {
    pub(super) fn variations(&self, bases: &[Base]) -> Vec<Batch> {
        let mut batches = Vec::new();
        let mut tried = FxHashSet::default();
        let bases = self.most_covering(bases);
        let vary = |base: &&Base| {
            let reads = self.render(&base.scenario, Purpose::Reads, &[], |release, _| self.reads_of(&release.trace));
            (self.changes(&base.scenario, &reads), reads)
        };
        let (changes, reads): (Vec<_>, Vec<_>) = bases.par_iter().with_max_len(1).map(vary).unzip();
        for ((base, changes), reads) in bases.into_iter().zip(changes).zip(&reads) {
            let templates = FxHashSet::from_iter(self.arms_in_focus(base).map(|arm| arm.template));
            let mut groups: [Vec<Changes>; GROUPS] = Default::default();
            for (index, (changes, variation)) in changes.into_iter().zip(&VARIATIONS).enumerate() {
                // A name is read once in a helper, and matters in every file.
                let in_each_file = templates.iter().filter(|_| variation.trusted_for == REFERENCES);
                let sites = changes.iter().map(|(read, _)| &reads[*read]).flat_map(|Read { path, sites, .. }| {
                    sites.iter().map(move |(template, offset)| (Some(path), *template, *offset))
                });
                let places = in_each_file.map(|template| (None, *template, 0)).chain(sites);
                if places.filter(|place| tried.insert((index, *place))).count() > 0 && !changes.is_empty() {
                    let setting = |(read, choice): (usize, _)| (Setting::Value(reads[read].path.clone()), choice);
                    let changes = changes.into_iter().map(setting).collect();
                    match variation.group {
                        Some(group) => groups[group].push(changes),
                        None => go_along(changes, &mut groups, batches.len() < FEW_RENDERS),
                    }
                }
            }
            batches.extend(groups.iter().filter(|group| !group.is_empty()).map(|group| joined(base, group)));
        }
        batches.extend(self.modes(reads.iter().flatten()));
        if self.chart.is_for_author {
            let mut long_name = Scenario::default();
            long_name.set(
                Setting::LongName,
                Choice::new(
                    Data::Bool(true),
                    Provenance::Usual(&[Rule::InvalidName, Rule::InvalidLabel, Rule::DuplicateObject]),
                ),
            );
            batches.push(Batch::of(long_name));
        }
        batches
    }

    fn arms_in_focus<'b>(&self, base: &'b Base) -> impl Iterator<Item = &'b ArmKey> {
        base.arms.iter().flat_map(|of_file| &of_file[..]).filter(|arm| self.has_in_focus(arm.template))
    }

    /// The first base, which has the user's own values, and then the one that adds the most branches each time.
    fn most_covering<'b>(&self, bases: &'b [Base]) -> Vec<&'b Base> {
        let mut chosen = Vec::from_iter(bases.first());
        let of_first = FxHashSet::from_iter(chosen.iter().flat_map(|base| self.arms_in_focus(base)));
        let further = |base| FxHashSet::from_iter(self.arms_in_focus(base).filter(|arm| !of_first.contains(arm)));
        let mut gains: Vec<_> = bases.par_iter().map(further).collect();
        while chosen.len() < MAX_BASES {
            let best = (0..bases.len()).rev().max_by_key(|index| gains[*index].len());
            let Some(best) = best.filter(|index| !gains[*index].is_empty()) else { break };
            let covered = std::mem::take(&mut gains[best]);
            gains.iter_mut().for_each(|gain| gain.retain(|arm| !covered.contains(arm)));
            chosen.push(&bases[best]);
        }
        chosen
    }

    /// For each variation, the values that it changes in a scenario, by their indexes among the reads.
    fn changes(&self, scenario: &Scenario, reads: &[Read]) -> [Vec<(usize, Choice)>; VARIATIONS.len()] {
        let (tree, given) = (self.chart.tree, &self.chart.sets[0]);
        let set = given.replaced_by(scenario.applied_to(given.as_map().clone(), given, tree));
        let mut changes = [const { Vec::new() }; _];
        for (index, read @ Read { path, .. }) in reads.iter().enumerate() {
            let Some((Step::Key(key), parent)) = path.split_last() else { continue };
            let (default, siblings) = (tree.defaults(path).next(), tree.defaults(parent).next());
            if given.get(path).is_some() || siblings.is_none() {
                continue;
            }
            let now = set.effective(tree, path);
            let seen = Seen { path, key: key.to_lowercase(), now, default, siblings, read };
            for (Variation { vary, trusted_for, .. }, changes) in VARIATIONS.iter().zip(&mut changes) {
                let Some(data) = vary(&seen) else { continue };
                let overlapping = scenario.values().filter(|(own, _)| overlap(own, path));
                let provenance = match overlapping.max_by_key(|(own, _)| *own != path) {
                    Some((own, _)) if own != path => continue,
                    _ if !trusted_for.is_empty() => Provenance::Usual(trusted_for),
                    Some((_, choice)) if choice.provenance != Provenance::Offered => choice.provenance,
                    _ => Provenance::Sample,
                };
                changes.push((index, Choice::new(data, provenance)));
            }
        }
        changes
    }

    /// Turns each switch that several templates read, such as `useStatefulSet`, together with all the features.
    fn modes<'r>(&self, reads: impl Iterator<Item = &'r Read>) -> Vec<Batch> {
        let (tree, given) = (self.chart.tree, &self.chart.sets[0]);
        let mut switches = BTreeMap::<&Path, FxHashSet<u32>>::new();
        for Read { path, sites, .. } in reads.filter(|read| read.path.len() <= 2) {
            if given.get(path).is_none() && tree.defaults(path).next() == Some(&Data::Bool(false)) {
                switches.entry(path).or_default().extend(sites.iter().map(|(template, _)| template));
            }
        }
        let is_feature = |path: &Path| path.len() == 2 && path[1] == Step::key("enabled");
        let with_features = |mode: &Path| {
            let on = switches.keys().copied().filter(|path| is_feature(path)).chain([mode]);
            Batch::of(on.map(|path| (Setting::Value(path.clone()), Choice::offered(Data::Bool(true)))).collect())
        };
        switches
            .iter()
            .filter(|(path, templates)| !is_feature(path) && templates.len() > 1)
            .take(MAX_MODES)
            .map(|(path, _)| with_features(path))
            .collect()
    }

    /// The values that a render read, in the order of their paths.
    fn reads_of(&self, trace: &Trace) -> Vec<Read> {
        let numbers = Vec::from_iter(trace.sources().map(|path| self.templates.get(path?).copied()));
        let mut reads = BTreeMap::<Path, Read>::new();
        for (path, of_value) in trace.reads_by_value() {
            let known = reads.entry(self.chart.tree.unscoped(&path).to_vec()).or_insert_with_key(|path| Read {
                path: path.clone(),
                sites: Vec::new(),
                is_block_text: false,
                is_ranged_text: false,
                key_after: None,
            });
            let key = of_value[0].key().map(|key| key.to_str().to_lowercase()).unwrap_or_default();
            let (is_free_text, is_annotations) = (holds_free_text(&key), key.ends_with("annotations"));
            for ValueRead { site, .. } in of_value {
                let source = trace.source_of(site);
                if is_free_text && !known.is_ranged_text {
                    let usage = UsageSite::new(source, site.offset, &known.path).usage();
                    known.is_ranged_text = matches!(usage, Use::Loop { .. });
                }
                if is_annotations && known.key_after.is_none() {
                    known.key_after = key_after(source, site.offset);
                }
                known.is_block_text |= is_block_text(source, site.offset);
                known.sites.push((numbers[site.source()].unwrap_or(u32::MAX), site.offset));
            }
        }
        reads.into_values().filter(|read| read.sites.iter().any(|(template, _)| self.has_in_focus(*template))).collect()
    }
}

/// Puts each change into the first render that leaves its value alone. With `may_add`, that can be a new render.
fn go_along(mut changes: Changes, groups: &mut [Vec<Changes>], may_add: bool) {
    let mut groups = Vec::from_iter(groups.iter_mut().filter(|group| may_add || !group.is_empty()));
    groups.sort_by_key(|group| group.is_empty());
    for group in groups {
        let is_free = |(setting, _): &mut (Setting, Choice)| {
            let mut taken = group.iter().flatten();
            !taken
                .any(|(other, _)| matches!((&*setting, other), (Setting::Value(a), Setting::Value(b)) if overlap(a, b)))
        };
        let fitting = Vec::from_iter(changes.extract_if(.., is_free));
        group.extend((!fitting.is_empty()).then_some(fitting));
    }
}

/// One render for several variations of a base.
fn joined(base: &Base, variations: &[Changes]) -> Batch {
    let varied = |variations: &[Changes]| {
        let mut scenario = base.scenario.clone();
        variations.iter().flatten().cloned().for_each(|(setting, choice)| scenario.set(setting, choice));
        scenario
    };
    let mut batch = Batch::of(varied(variations));
    if variations.len() > 1 {
        (batch.parts, batch.known_failures) = (variations.chunks(1).map(varied).collect(), base.failures);
    }
    batch
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_that_users_give_are_tried() {
        crate::testing::assert_explored(&[
            ("garbled-output", "modes: [a]", "  a: \"{{ .Values.modes }}\""),
            ("render-error", "replicas: 1", "  a: \"{{ gt .Values.replicas 1.0 }}\""),
            ("", "replicas: 1", "  a: \"{{ gt (int .Values.replicas) 1 }}\""),
            ("wrong-type", "maxProcs: \"\"", "  {{- with .Values.maxProcs }}\n  a: {{ . }}\n  {{- end }}"),
            ("invalid-yaml", "password: x", "  a: \"{{ .Values.password }}\""),
            ("", "password: x", "  a: {{ quote .Values.password }}"),
            ("invalid-yaml", "script: \"\"", "  a: |\n    {{ .Values.script }}"),
            (
                "invalid-label",
                "tag: v1",
                "# templates/b.yaml\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n  labels: {app: b, version: \"{{ .Values.tag }}\"}\nspec:\n  containers:\n    - name: b\n      image: \"b:{{ .Values.tag }}\"\n",
            ),
            (
                "",
                "tag: v1",
                "# templates/b.yaml\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n  labels: {app: b}\nspec:\n  containers:\n    - name: b\n      image: \"b:{{ .Values.tag }}\"\n",
            ),
            (
                "dangling-reference",
                "config: {name: shop-config}",
                "---\n{apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.config.name }} }}\n# templates/b.yaml\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n  labels: {app: b}\nspec:\n  containers:\n    - name: b\n      image: \"b:1\"\n      envFrom: [{secretRef: {name: shop-config}}]",
            ),
            (
                "undeclared-port",
                "port: 80",
                "---\napiVersion: v1\nkind: Service\nmetadata: {name: b}\nspec:\n  selector: {app: b}\n  ports:\n    - port: {{ .Values.port }}\n# templates/b.yaml\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n  labels: {app: b}\nspec:\n  containers:\n    - name: b\n      image: \"b:1\"\n      ports: [{containerPort: 80}]",
            ),
            (
                "garbled-output",
                "args: []",
                "# templates/b.yaml\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n  labels: {app: b}\nspec:\n  containers:\n    - name: b\n      image: \"b:1\"\n      args:\n      - run\n        {{- with .Values.args }}{{ toYaml . | nindent 8 }}{{ end }}",
            ),
        ]);
    }

    #[test]
    fn a_changed_target_port_need_not_be_declared() {
        let objects = "---\napiVersion: v1\nkind: Service\nmetadata: {name: b}\nspec:\n  selector: {app: b}\n  ports:\n    \
            - {port: 80, targetPort: {{ .Values.targetPort }} }\n---\napiVersion: v1\nkind: Pod\n\
            metadata: {name: b, labels: {app: b}}\nspec:\n  containers: [{name: b, image: b, ports: [{containerPort: 80}]}]";
        crate::testing::assert_explored(&[
            ("", "targetPort: 80", objects),
            ("undeclared-port", "targetPort: 81", objects),
            (
                "",
                "targetPort: 80\nport: 80",
                &objects.replace("containerPort: 80", "containerPort: {{ .Values.port }} "),
            ),
        ]);
    }

    #[test]
    fn only_free_text_gets_quotes_and_colons() {
        let ranged = |key, value| {
            format!("  {{{{- range $k, $v := .Values.{key} }}}}\n  {{{{ $k }}}}: {value}\n  {{{{- end }}}}")
        };
        crate::testing::assert_explored(&[
            ("invalid-yaml", "title: Shop", "  a: {{ .Values.title }}"),
            ("", "title: Shop", "  a: {{ quote .Values.title }}"),
            ("", "host: shop", "  a: {{ .Values.host }}"),
            ("invalid-yaml", "annotations: {}", &ranged("annotations", "\"{{ $v }}\"")),
            ("", "annotations: {}", &ranged("annotations", "{{ quote $v }}")),
            ("", "labels: {}", &ranged("labels", "\"{{ $v }}\"")),
            (
                "invalid-yaml",
                "env: [{name: A, value: b}]",
                "  {{- range .Values.env }}\n  {{ .name }}: {{ .value }}\n  {{- end }}",
            ),
        ]);
    }

    #[test]
    fn an_item_may_lack_the_keys_that_kubernetes_does_not_need() {
        let each = |value| format!("  {{{{- range .Values.tls }}}}\n  {{{{ .host }}}}: {value}\n  {{{{- end }}}}");
        let values = "tls: [{host: a, secretName: b}]";
        crate::testing::assert_explored(&[
            ("render-error", values, &each("{{ tpl .secretName $ }}")),
            ("", values, &each("a{{ with .secretName }}{{ tpl . $ }}{{ end }}")),
            ("", values, &each("{{ required `a name` .secretName }}")),
            ("", "tls: [{host: a, key: b}]", &each("{{ tpl .key $ }}")),
        ]);
    }

    #[test]
    fn a_users_key_must_not_lose_to_the_charts_own() {
        let before = |key| {
            let head = "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n  annotations:";
            format!(
                "{head}\n    {{{{- with .Values.annotations }}}}\n    {{{{- toYaml . | nindent 4 }}}}\n    {{{{- end }}}}\n    {key}: a"
            )
        };
        crate::testing::assert_explored(&[
            ("duplicate-key", "annotations: {}", &before("prometheus.io/path")),
            ("", "annotations: {}", &before("checksum/config")),
        ]);
    }
}
