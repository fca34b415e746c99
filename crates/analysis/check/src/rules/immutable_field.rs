//! Renders the release again as its next upgrade would be, and looks for changes that Kubernetes refuses.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;
use rutter_engine::{Error, Options, Renderer, Rendering};
use rutter_kube::{Blame, ImmutableChange};
use rutter_report::Severity;
use rutter_value::strconv::quote;
use rutter_value::{Data, DataMap};
use rutter_yaml::Node;

use crate::document::{Document, Documents};
use crate::finding::{Finding, Fix};
use crate::manifests::ObjectChecker;
use crate::report::Report;
use crate::rule::{Rule, RuleInfo};
use crate::rules::{regenerated_secret, render_error};
use crate::source_map::SourceMap;

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "immutable-field",
    severity: Severity::Error,
    summary: "The next upgrade changes a field that cannot change.",
    page: r"
An error. The release is rendered again as an upgrade, with a higher chart version, `appVersion` and revision, a later
time and other random strings, and with `lookup` finding the first revision's objects. A custom resource's field is
immutable if it has the rule `self == oldSelf`.

A Deployment's selector has the label `helm.sh/chart`. Keep versions out of selectors and claim templates. Make a Job a
hook, or put `.Release.Revision` into its name.
",
    example: r"
# templates/claim.yaml
 apiVersion: v1
 kind: PersistentVolumeClaim
 metadata: {name: shop}
 spec:
   accessModes: [ReadWriteOnce]
   resources: {requests: {storage: 1Gi}}
-  volumeName: shop-{{ .Chart.Version }}
+  volumeName: shop
",
    ..RuleInfo::DEFAULTS
};

/// Every field of a date and a time differs after this.
const TIME_UNTIL_UPGRADE: Duration = Duration::from_secs(((400 * 24 + 1) * 60 + 1) * 60 + 1);

/// The first revision of a release.
pub(crate) struct Installed<'a> {
    pub renderer: &'a Renderer,
    pub options: &'a Options,
    pub rendering: &'a Rendering,
    pub documents: &'a Documents<'a>,
    pub map: &'a SourceMap<'a>,
    /// The paths of the files that are not compared, such as those that failed or were reused.
    pub left_out: FxHashSet<&'a str>,
}

impl Installed<'_> {
    /// Renders the same values with other options. The files that come out the same are left out.
    pub fn render_again(&self, options: &Options) -> Result<Rendering, Error> {
        self.render_job()(options)
    }

    /// The trace cannot leave its thread, but this can.
    fn render_job(&self) -> impl FnOnce(&Options) -> Result<Rendering, Error> + Send {
        let Installed { renderer, rendering, ref left_out, .. } = *self;
        let values = self.map.values.as_map();
        move |options| renderer.render_changes(rendering, &mut |path: &str| !left_out.contains(path), values, options)
    }

    /// Gives the documents that the next upgrade changes, on any thread.
    pub fn upgrade_job(&self) -> impl FnOnce() -> Result<Vec<Node>, Error> + Send {
        let (installed, render) = (self.rendering, self.render_job());
        let is_needed = installed.files.iter().any(|file| !self.left_out.contains(file.path.as_str()));
        let options = is_needed.then(|| self.next_options());
        move || {
            let Some(options) = options else { return Ok(Vec::new()) };
            let upgraded = render(&options)?;
            let unchanged: FxHashSet<_> = installed.manifests.documents.iter().map(|each| &each.text).collect();
            let changed = upgraded.manifests.documents.iter().filter(|each| !unchanged.contains(&each.text));
            Ok(changed.flat_map(|each| rutter_yaml::read_nodes(&each.text).unwrap_or_default()).collect())
        }
    }

    pub fn check_upgrade(&self, upgraded: Result<Vec<Node>, Error>, checker: &ObjectChecker) -> Report {
        let after = match upgraded {
            Ok(changed) => changed,
            Err(error) => return Report { findings: vec![self.not_checked(&error)], ..Report::default() },
        };
        let mut report = checker.check_updates(self.documents, &Vec::from_iter(&after));
        if after.is_empty() {
            return report;
        }
        let definitions = self.documents.definitions();
        let settings = checker.with(&definitions).settings;
        let changes = rutter_kube::immutable_changes(&self.documents.roots(), &Vec::from_iter(&after), &settings);
        let findings = changes.into_iter().map(|change| place(&self.documents.valid[change.document], change));
        report.findings.extend(findings.chain(regenerated_secret::find(&self.documents.valid, &after)));
        report
    }

    fn next_options(&self) -> Options {
        let metadata = &self.renderer.chart().metadata;
        let mut options = self.options.clone();
        options.is_upgrade = true;
        options.revision += 1;
        options.chart_version = Some(bumped(&metadata.version));
        options.app_version = Some(bumped(&metadata.app_version));
        options.seed = options.seed.map(|seed| seed + " again");
        options.now = Some(options.now.unwrap_or_else(SystemTime::now) + TIME_UNTIL_UPGRADE);
        if self.map.trace.has_called("lookup") {
            let mut objects = options.saved_objects.as_deref().cloned().unwrap_or_default();
            for Document { text, root, .. } in &self.documents.valid {
                let kind = root.get("kind").and_then(Node::as_text).filter(|kind| *kind != "CustomResourceDefinition");
                if let Some(kind) = kind {
                    let text = text.clone();
                    objects.add_deferred(kind.clone(), move || Vec::from_iter(as_stored(&text)));
                }
            }
            options.saved_objects = Some(Arc::new(objects));
        }
        options
    }

    fn not_checked(&self, error: &Error) -> Finding {
        let chart_file = self.map.tree.root().descriptor("Chart.yaml");
        let note = Finding::new(Rule::NotChecked, &chart_file.at(0), "", "see whether an upgrade needs other values");
        let cause =
            render_error::of_error(error, self.map, &self.options.name, self.renderer.helm()).into_iter().next();
        let reason = cause.as_ref().map_or_else(|| error.to_string(), |cause| cause.message.clone());
        let location = cause.map_or(note.location.clone(), |cause| cause.location);
        Finding { location, message: format!("an upgrade was not checked, since it does not render: {reason}"), ..note }
    }
}

/// The next minor release, in which the last number differs too. A text without numbers gets one.
fn bumped(version: &str) -> String {
    let end = version.find(['-', '+']).filter(|&at| version[..at].contains('.')).unwrap_or(version.len());
    let mut parts: Vec<String> = version[..end].split('.').map(str::to_owned).collect();
    let first_changed = usize::from(parts.len() > 1);
    for part in &mut parts[first_changed..] {
        *part = match part.parse::<u32>() {
            Ok(number) => (u64::from(number) + 1).to_string(),
            Err(_) if part.is_empty() => String::new(),
            Err(_) => format!("{part}1"),
        };
    }
    parts.join(".") + &version[end..]
}

/// An object as `lookup` finds it. The server moves a Secret's `stringData` into its `data`.
fn as_stored(text: &rutter_value::Text) -> Option<Data> {
    let options = rutter_yaml::Options { keep_integers: true, ..Default::default() };
    let mut object = rutter_yaml::read_with(text, options).ok()?.into_map()?;
    if let Some(plain) = object.swap_remove(&b"stringData"[..]).and_then(Data::into_map) {
        let mut data: DataMap = object.swap_remove(&b"data"[..]).and_then(Data::into_map).unwrap_or_default();
        for (key, value) in plain {
            data.insert(key, Data::Str(STANDARD.encode(value.as_text().cloned().unwrap_or_default()).into()));
        }
        object.insert("data".into(), Data::Map(data));
    }
    Some(Data::Map(object))
}

fn place(document @ Document { file, base, .. }: &Document, change: ImmutableChange) -> Finding {
    let offset = base + change.offset;
    let trail = file.trail(offset);
    let span = file.culprit(&trail, offset, Blame::Placement(change.field_start), *base);
    let how = match change.texts.filter(|(before, after)| before.len().max(after.len()) < 100) {
        Some((before, after)) => format!("turns {} in it into {}", quote(before), quote(after)),
        None => "changes it".into(),
    };
    let message = format!("`{}` cannot change, but the next upgrade {how}", change.field);
    let fix = match &*change.field {
        "template" => "make the Job a hook, or put `.Release.Revision` into its name",
        _ => "keep versions, times and random strings out of it",
    };
    document.locate(Finding::traced(Rule::ImmutableField, message, Fix::new(&span, fix), &trail), change.offset)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_is_bumped_in_any_form() {
        let table =
            [("1.2.3", "1.3.4"), ("v1.9.0-rc.1+b", "v1.10.1-rc.1+b"), ("7", "8"), ("latest", "latest1"), ("", "")];
        for (version, next) in table {
            assert_eq!(super::bumped(version), next);
        }
    }
}
