//! Turns a change that would flip a condition into a concrete setting.

use rutter_kube::Cluster;
use rutter_trace::{ArmRun, InputChange, Want};
use rutter_value::{Data, DataMap, Text};
use rutter_yaml::Step;

use super::explorer::Explorer;
use super::usage_site::UsageSite;
use crate::scenario::{Choice, Path, Provenance, Scenario, Setting, is_true, kind_of};
use crate::source::contains;
use crate::traced::TracedRender;

impl Explorer<'_, '_> {
    /// A scenario for each dependency that can be switched on or off.
    pub(super) fn dependency_switches(&self) -> Vec<Scenario> {
        let tree = self.chart.tree;
        let base = &self.chart.sets[0];
        let mut scenarios = Vec::new();
        let is_edited = |scope: &[Step]| tree.charts.iter().any(|chart| chart.scope == scope && self.explores(chart));
        for (scope, paths) in tree.conditions().filter(|(scope, _)| is_edited(&scope[..scope.len() - 1])) {
            let is_library = tree.charts.iter().any(|chart| chart.scope == scope && chart.loaded.is_library());
            let deciding = paths.iter().find(|path| base.effective(tree, path).is_some()).or(paths.first());
            if let Some(path) = deciding.filter(|_| !is_library) {
                let is_on = base.effective(tree, path).is_none_or(is_true);
                let mut scenario = Scenario::default();
                scenario.set(Setting::Value(path.clone()), Choice::offered(Data::Bool(!is_on)));
                scenarios.push(scenario);
            }
        }
        scenarios
    }

    /// The path of the value that a change is about. `run` is the run of the condition that it should flip.
    pub(super) fn path_of(&self, input: &InputChange, release: &TracedRender, run: &ArmRun) -> Option<Path> {
        let tree = self.chart.tree;
        let path = match input {
            InputChange::Value(path, _) => tree.unscoped(path).to_vec(),
            // The longest end of the keys that leads into the defaults is taken for the value's own path.
            InputChange::Rebuilt(keys, _) => {
                let chart = tree.chart_of_file(&release.trace.file_of(run.site)?.to_str())?;
                let mut paths = (0..keys.len()).map(|skipped| [&chart.scope[..], &keys[skipped..]].concat());
                paths.find(|path| tree.defaults(path).next().is_some())?
            }
            _ => return None,
        };
        (!path.is_empty()).then_some(path)
    }

    /// Returns `None` if the change holds already, or cannot be made.
    pub(super) fn setting_for(
        &self,
        input: &InputChange,
        release: &TracedRender,
        run: &ArmRun,
    ) -> Option<(Setting, Choice)> {
        let flag = |setting| Some((setting, Choice::offered(Data::Bool(true))));
        match input {
            InputChange::Value(_, want) | InputChange::Rebuilt(_, want) => {
                let path = self.path_of(input, release, run)?;
                let site = UsageSite::new(release.trace.source_of(run.site), run.site.offset, &path);
                let choice = self.choose(&path, want, release.set.effective(self.chart.tree, &path), &site)?;
                let is_unwanted = self.settings.image_finder.is_some() && may_name_an_image(&path, &choice);
                (!is_unwanted).then_some((Setting::Value(path), choice))
            }
            InputChange::Upgrade(true) if !release.options.is_upgrade => flag(Setting::Upgrade),
            InputChange::ApiVersion(api, is_served) => {
                let api = api.to_string();
                if release.options.api_versions.contains(&api) == *is_served {
                    return None;
                }
                // Whether Kubernetes' own APIs are served is a matter of its version.
                let other = self.other_kube_version(|cluster| cluster.serves(&api) == *is_served);
                let is_builtin =
                    api.split('/').next().is_some_and(|group| !group.contains('.') || Cluster::has_group(group));
                other.or_else(|| flag(Setting::ApiVersion(api)).filter(|_| *is_served && !is_builtin))
            }
            InputChange::KubeVersion(range, holds) => self.other_kube_version(|cluster| {
                self.chart.renderer.helm().is_in_range(&format!("1.{}.0", cluster.minor()), &range.to_str()) == *holds
            }),
            InputChange::Upgrade(_) => None,
        }
    }

    /// The oldest or the newest that there are schemas for, unless the user has chosen one.
    fn other_kube_version(&self, fits: impl Fn(Cluster) -> bool) -> Option<(Setting, Choice)> {
        if self.platform.options.kube_version.is_some() || fits(self.platform.cluster) {
            return None;
        }
        let range = &self.chart.renderer.chart().metadata.kube_version;
        let is_allowed =
            |minor: &u32| range.is_empty() || self.chart.renderer.helm().is_in_range(&format!("1.{minor}.0"), range);
        let mut allowed = Cluster::known_minors().filter(is_allowed);
        let ends = [allowed.next(), allowed.next_back()].into_iter().flatten();
        let cluster = ends.filter_map(Cluster::new).find(|cluster| fits(*cluster))?;
        Some((Setting::KubeVersion, Choice::offered(Data::Float(cluster.minor().into()))))
    }

    fn choose(&self, path: &[Step], want: &Want, now: Option<&Data>, site: &UsageSite) -> Option<Choice> {
        let is_true_now = now.is_some_and(is_true);
        let sample = || Some(self.sample(path, now, site));
        match want {
            Want::True if !is_true_now => sample(),
            Want::False if is_true_now => now.map(emptied),
            Want::Absent | Want::Equal(Data::Null) => now.map(|_| Choice::new(Data::Null, Provenance::Emptied)),
            // A switch that went into a string does not become that text.
            Want::Equal(Data::Str(_)) | Want::Like(_) if matches!(now, Some(Data::Bool(_))) => None,
            Want::Like(text) => {
                let data = Data::Str(text.clone());
                (now != Some(&data)).then(|| Choice::new(data, Provenance::Guess))
            }
            Want::Equal(wanted) if !is_same(now, wanted) => {
                let is_offered = is_true(wanted) || matches!(wanted, Data::Bool(_));
                Some(Choice::new(wanted.clone(), if is_offered { Provenance::Offered } else { Provenance::Emptied }))
            }
            Want::Other(unwanted) if is_same(now, unwanted) || !is_true(unwanted) && now.is_none() => match unwanted {
                Data::Bool(flag) => Some(Choice::offered(Data::Bool(!flag))),
                Data::Float(number) => Some(Choice::new(Data::Float(number + 1.0), Provenance::Sample)),
                _ if !is_true(unwanted) => sample(),
                _ => Some(self.other_text(path, unwanted)),
            },
            Want::Kind(kind) if kind != kind_of(now) => self.of_kind(kind.as_bytes(), path, now, site),
            Want::OtherKind(kind) if kind == kind_of(now) => match kind.as_bytes() {
                b"invalid" => sample(),
                b"string" => self.of_kind(b"map", path, now, site),
                _ => self.of_kind(b"string", path, now, site),
            },
            Want::Holding(item) => {
                let items = now.and_then(Data::as_list).unwrap_or_default();
                (!items.contains(item))
                    .then(|| Choice::offered(Data::List([items, std::slice::from_ref(item)].concat())))
            }
            _ => None,
        }
    }

    fn of_kind(&self, kind: &[u8], path: &[Step], now: Option<&Data>, site: &UsageSite) -> Option<Choice> {
        let model = now.filter(|now| is_true(now)).cloned().unwrap_or_else(|| self.sample(path, now, site).data);
        let example = || Data::Str("example".into());
        let data = match kind {
            b"invalid" => return Some(Choice::new(Data::Null, Provenance::Emptied)),
            _ if kind == kind_of(Some(&model)).as_bytes() => model,
            // A chart that takes either a structure or a string takes that structure as YAML.
            b"string" => Data::Str(Text::from(rutter_yaml::write(&model.to_value()).ok()?.trim_ascii_end())),
            b"map" => Data::Map(DataMap::from_iter([("name".into(), example())])),
            b"slice" => Data::List(vec![example()]),
            b"bool" => Data::Bool(true),
            b"float64" => Data::Float(1.0),
            _ => return None,
        };
        Some(Choice::new(data, Provenance::Guess))
    }
}

fn may_name_an_image(path: &[Step], choice: &Choice) -> bool {
    const WORDS: [&str; 11] =
        ["image", "registry", "repo", "hub", "tag", "digest", "sha", "version", "variant", "suffix", "containers"];
    let has_word =
        |step: &Step| matches!(step, Step::Key(key) if WORDS.iter().any(|word| key.to_lowercase().contains(word)));
    let is_in_image = path
        .iter()
        .rev()
        .nth(1)
        .is_some_and(|step| matches!(step, Step::Key(key) if key.to_lowercase().ends_with("image")));
    let holds_image = || rutter_yaml::write(&choice.data.to_value()).is_ok_and(|yaml| contains(&yaml, "image"));
    !matches!(choice.data, Data::Bool(_)) && (path.last().is_some_and(has_word) || is_in_image || holds_image())
}

/// Maps are merged, so only a null empties one.
fn emptied(data: &Data) -> Choice {
    let empty = match data {
        Data::Bool(_) => return Choice::offered(Data::Bool(false)),
        Data::Int(_) | Data::Float(_) => Data::Float(0.0),
        Data::Str(_) => Data::Str(Text::EMPTY),
        Data::List(_) => Data::List(Vec::new()),
        Data::Map(_) | Data::Null => Data::Null,
    };
    Choice::new(empty, Provenance::Emptied)
}

/// A template may have changed the case or the type of what it compares.
fn is_same(now: Option<&Data>, other: &Data) -> bool {
    let printed =
        |data: &Data| rutter_value::fmt::display(&data.to_value()).map(|text| text.to_str().to_lowercase()).ok();
    now.is_some_and(|now| {
        now == other || now.as_map().is_none() && now.as_list().is_none() && printed(now) == printed(other)
    })
}
