//! Compares the two sides of one release.

use std::collections::{BTreeSet, HashSet};

use rutter_chart::Chart;
use rutter_engine::{Options, Request};
use rutter_report::shell;
use rutter_value::Text;

use crate::alerts::Concern;
use crate::diff::{Context, Diff};
use crate::equality::are_equal;
use crate::explore::Explorer;
use crate::masking::Mask;
use crate::object::{self, Documents, Pair};
use crate::settings::Settings;
use crate::side::{Side, are_same_chart};
use crate::unrun::ChangedLines;
use crate::{upgrade, values};

/// Compares a release that is upgraded. One that a side lacks is installed or removed. The error is the whole message.
pub fn compare(old: Option<Side>, new: Option<Side>, settings: &Settings) -> Result<Diff, String> {
    let Some(latest) = new.or(old) else { return Ok(Diff::default()) };
    let mut comparison = Comparison {
        sides: [old, new],
        latest,
        settings,
        apis_of_crds: [old, new].map(|side| side.map(|side| upgrade::apis_of_crds(side.chart())).unwrap_or_default()),
        changed_lines: ChangedLines::between([old, new].map(|side| side.map(|side| side.renderer))),
    };
    let requests = comparison.sides.map(|side| side.map(|side| side.request.clone()));
    let further = comparison.further_values();
    let own = comparison.compare(requests);
    let mut error = own.as_ref().err().map(|failure| failure.message.clone());
    let mut diff = match own {
        Ok(diff) => diff,
        // A chart may need the values that its ci/ files give.
        Err(Failure { on_new_side: false, message }) if !further.is_empty() => {
            let mut diff = comparison.empty_diff();
            diff.notes.push(format!("The defaults are not compared, since they fail on {}", first_line(&message)));
            diff
        }
        Err(failure) => return Err(failure.message),
    };
    let mut known = HashSet::from_iter(diff.differences());
    for name in further {
        let witness = shell::command(["-f", name]);
        match comparison.with_values_file(name).and_then(|requests| comparison.compare(requests)) {
            Ok(other) => {
                diff.absorb(other, &witness, &mut known);
                error = None;
            }
            Err(Failure { on_new_side: true, message }) => return Err(format!("with {witness}: {message}")),
            Err(Failure { message, .. }) => {
                diff.notes.push(format!("{name} is not compared, since it fails on {}", first_line(&message)));
            }
        }
    }
    if let Some(error) = error {
        return Err(error);
    }
    if let (Some(old), Some(new), Some(max_renders)) = (old, new, settings.explored_renders) {
        let explorer = Explorer {
            sides: [old, new],
            apis_of_crds: comparison.apis_of_crds,
            secrets: settings.secrets,
            now: settings.now,
            max_renders,
        };
        explorer.run(&mut diff, &mut known, &mut comparison.changed_lines)?;
    }
    diff.unrun = comparison.changed_lines.into_unrun();
    Ok(diff)
}

fn first_line(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}

struct Comparison<'a> {
    sides: [Option<Side<'a>>; 2],
    /// The new side, or else the old.
    latest: Side<'a>,
    settings: &'a Settings,
    apis_of_crds: [Vec<String>; 2],
    changed_lines: ChangedLines<'a>,
}

struct Failure {
    /// Whether the old side, if there is one, could be rendered.
    on_new_side: bool,
    message: String,
}

impl<'a> Comparison<'a> {
    fn empty_diff(&self) -> Diff {
        let options = &self.latest.request.options;
        let mut diff = Diff::new(&options.name, &options.namespace);
        diff.own_names.0.push(self.latest.chart().metadata.name.clone());
        diff
    }

    fn further_values(&self) -> BTreeSet<&'a str> {
        self.latest.further_values.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Each side gets its own version of the file, or else the new one.
    fn with_values_file(&self, name: &str) -> Result<[Option<Request>; 2], Failure> {
        let mut requests = [None, None];
        for (index, side) in self.sides.iter().enumerate() {
            let Some(side) = side else { continue };
            let request = requests[index].insert(side.request.clone());
            let files = side.further_values.iter().chain(self.latest.further_values);
            for (_, contents) in files.filter(|(own, _)| own == name).take(1) {
                request.values.add_file(name, contents).map_err(|error| failure(index, error))?;
            }
        }
        Ok(requests)
    }

    fn compare(&mut self, mut requests: [Option<Request>; 2]) -> Result<Diff, Failure> {
        for ((side, request), of_crds) in self.sides.iter().zip(&mut requests).zip(&self.apis_of_crds) {
            let Some((side, request)) = side.zip(request.as_mut()) else { continue };
            upgrade::fix_randomness(&mut request.options, self.settings.now);
            upgrade::add_cluster_apis(&mut request.options, side.renderer, of_crds);
        }
        let mut diff = self.empty_diff();
        let mut mask = Mask::knowing(self.settings.secrets, &self.settings.known_secrets);
        let [old_request, new_request] = &mut requests;
        let [old, new] = [(self.sides[0], old_request), (self.sides[1], new_request)]
            .map(|(side, request)| side.zip(request.as_mut()));
        let render = |side: Side, request: &Request| (side.render)(request);
        let installed = old.as_ref().map(|(side, request)| render(*side, request)).transpose();
        let installed = installed.map_err(|error| failure(0, error))?.unwrap_or_default();
        let old_documents = self.documents(&installed, 0, &mut mask);

        let mut manifests = Text::EMPTY;
        let mut is_upgrade = false;
        if let Some((side, request)) = new {
            let failed = |error: String| failure(1, mask.string(&error));
            if let Some((old_side, old_request)) = &old {
                // Equal inputs give Helm nothing to upgrade.
                if old_request.values.as_map() == request.values.as_map()
                    && old_request.options.namespace == request.options.namespace
                    && are_same_chart(old_side.chart(), side.chart())
                    && render(side, request).map_err(failed)? == installed
                {
                    return Ok(diff);
                }
                is_upgrade = true;
                manifests = render_upgrade((*old_side, old_request), side, request, &installed, &mask, &mut diff)
                    .map_err(failed)?;
            } else {
                manifests = render(side, request).map_err(failed)?;
            }
        }
        let new_documents = self.documents(&manifests, 1, &mut mask);
        let both = self.sides[0].zip(self.sides[1]);
        let charts = both.as_ref().map(|(old, new)| [&old.chart().metadata, &new.chart().metadata]);
        let context = Context { helm: self.latest.renderer.helm(), charts, mask: &mask };
        diff.add_changes([&old_documents, &new_documents], &context)
            .map_err(|error| failure(1, mask.string(&error.to_string())))?;
        for (index, request) in requests.iter().enumerate() {
            self.changed_lines.trace(index, request.as_ref());
        }
        if let (Some((old, new)), [Some(old_request), Some(new_request)], true) = (both, &requests, is_upgrade) {
            if diff.has(Concern::Change)
                && upgrade_to_itself(old, old_request, &installed)
                    .is_ok_and(|own| have_same_objects(&own, &new_documents))
            {
                let objects = Vec::from_iter(diff.objects.iter().map(|object| object.identity.to_string())).join(", ");
                diff.notes
                    .push(format!("Any upgrade, even to the old chart and values, makes this change to {objects}."));
            }
            self.add_random(new_request, &new_documents, &mut mask, &mut diff);
            values::add_unread([(old, old_request), (new, new_request)], installed != manifests, &mask, &mut diff);
            if !new_request.layout.include_crds && crds(old.chart()) != crds(new.chart()) {
                let note = "The files in crds/ differ. An upgrade leaves those alone; --include-crds compares them.";
                diff.notes.push(note.into());
            }
        }
        Ok(diff)
    }

    fn documents(&self, manifests: &Text, index: usize, mask: &mut Mask) -> Documents {
        let side = self.sides[index].unwrap_or(self.latest);
        let mut documents = Documents::new(manifests, &side.request.options.namespace);
        documents.applier = side.applier;
        // An upgrade leaves the definitions in crds/ as they were installed.
        object::add_crds(self.sides[0].unwrap_or(self.latest).chart(), &mut documents.definitions);
        mask.learn(&documents.texts);
        documents
    }

    fn add_random(&self, request: &Request, documents: &Documents, mask: &mut Mask, diff: &mut Diff) {
        let Some(options) = upgrade::with_other_randomness(&request.options).filter(|options| options.is_upgrade)
        else {
            return;
        };
        let compared = (self.latest.render)(&Request { options, ..request.clone() }).and_then(|manifests| {
            let other = self.documents(&manifests, 1, mask);
            diff.add_random([documents, &other], mask).map_err(|error| error.to_string())
        });
        if let Err(error) = compared {
            diff.notes
                .push(format!("With other random values, the upgrade fails: {}", mask.string(first_line(&error))));
        }
    }
}

/// Leaves the options that worked in `request`.
fn render_upgrade(
    (old, old_request): (Side, &Request),
    new: Side,
    request: &mut Request,
    installed: &Text,
    mask: &Mask,
    diff: &mut Diff,
) -> Result<Text, String> {
    let of_install: Options = request.options.clone();
    request.options = upgrade::as_upgrade(&of_install, Some(installed));
    let error = match (new.render)(request) {
        Ok(manifests) => return Ok(manifests),
        Err(error) => error,
    };
    let cause = mask.string(Vec::from_iter(error.lines().take(2).map(str::trim)).join(" ").trim());
    // A template may read what only a live cluster has, such as an object's status.
    request.options = upgrade::as_upgrade(&of_install, None);
    if let Ok(manifests) = (new.render)(request) {
        diff.notes
            .push(format!("The new side is rendered without `lookup`, since it fails on the old objects: {cause}"));
        return Ok(manifests);
    }
    // Some charts refuse any upgrade until they are given a password. That is not this change's doing.
    if upgrade_to_itself(old, old_request, installed).is_ok() {
        return Err(error);
    }
    request.options = of_install;
    diff.notes.push(format!("The new side is rendered as an install, since both sides fail as an upgrade: {cause}"));
    (new.render)(request)
}

fn upgrade_to_itself(old: Side, request: &Request, installed: &Text) -> Result<Text, String> {
    (old.render)(&Request { options: upgrade::as_upgrade(&request.options, Some(installed)), ..request.clone() })
}

fn have_same_objects(manifests: &Text, other: &Documents) -> bool {
    let is_same = |pair: &Pair| matches!(pair, [Some(old), Some(new)] if are_equal(&old.stored, &new.stored));
    object::changed_pairs([&Documents::new(manifests, &other.namespace), other])
        .is_ok_and(|pairs| pairs.iter().all(is_same))
}

fn failure(side: usize, error: impl std::fmt::Display) -> Failure {
    Failure { on_new_side: side == 1, message: format!("the {} side: {error}", ["old", "new"][side]) }
}

fn crds(chart: &Chart) -> BTreeSet<&Text> {
    chart.crds().map(|file| file.text()).chain(chart.subcharts.iter().flat_map(crds)).collect()
}
