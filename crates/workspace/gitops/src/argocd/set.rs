//! Argo CD's ApplicationSet.

use std::collections::HashSet;

use rutter_kube::Applier;
use rutter_manifest::{Dialect, Node, read};

use super::generators::{Generators, kind_of};
use super::template::Syntax;
use crate::follow::{Context, Followed};
use crate::referents::Stop;
use crate::{Content, Gap, Unit};

pub(crate) fn follow(set: &Node, context: &Context) -> Result<Followed, Stop> {
    let generators = Generators { syntax: Syntax::of(set), context };
    let (mut followed, mut applications, mut names) = (Followed::default(), Vec::new(), HashSet::new());
    for generator in set.at("spec.generators").items() {
        let mut template = set.at("spec.template").clone();
        kind_of(generator)
            .and_then(|(_, settings)| settings.get("template"))
            .into_iter()
            .for_each(|own| merge_given(&mut template, own));
        for parameters in generators.run(generator).map_err(|gap| followed.gaps.push(gap)).unwrap_or_default() {
            let application = application(set, &template, &parameters)?;
            if !names.insert(application.name().into_owned()) {
                return Err(Gap::failure(
                    template.at("metadata.name"),
                    format!("two Applications are named {}", application.name()),
                )
                .into());
            }
            applications.push(application);
        }
    }
    if applications.is_empty() && followed.gaps.is_empty() {
        followed.notes.push("its generators give no Application".into());
    }
    let prunes = !matches!(&*set.at("spec.syncPolicy.applicationsSync").text(), "create-only" | "create-update");
    // The controller writes each Application whole.
    let applier = Applier::ArgoCd { prunes, replaces: true, applies_server_side: false };
    followed.units.push(Unit::of(set, &set.namespace(), applier, true, Content::Objects(applications)));
    Ok(followed)
}

/// A generator's template must spell out the required fields, and leaves those empty that it does not mean.
fn merge_given(template: &mut Node, own: &Node) {
    for (key, value) in own.entries().filter(|(_, value)| value.given().is_some()) {
        if value.is_map() {
            merge_given(template.entry(key.clone()), value)
        } else {
            template.entry(key.clone()).clone_from(value)
        }
    }
}

fn application(set: &Node, template: &Node, parameters: &Node) -> Result<Node, Gap> {
    let syntax = Syntax::of(set);
    let mut application = syntax.fill(template, parameters)?;
    if let Some(patch) = set.at("spec.templatePatch").given() {
        let filled = syntax.fill(patch, parameters)?;
        let text = filled.text().into_owned().into();
        read(&patch.place.file_of_string(&text), Dialect::Kubernetes)?
            .iter()
            .for_each(|patch| application.merge(patch));
    }
    let place = &set.place_at("spec.template").clone();
    application.set("apiVersion", set.at("apiVersion").clone());
    application.set("kind", Node::string("Application", place));
    application.set("metadata.namespace", set.at("metadata.namespace").clone());
    if application.at("metadata.finalizers").items().is_empty()
        && !set.at("spec.syncPolicy.preserveResourcesOnDeletion").is_true()
    {
        let finalizer = Node::string("resources-finalizer.argocd.argoproj.io", place);
        application.set("metadata.finalizers", Node::list(vec![finalizer], place));
    }
    Ok(application)
}
