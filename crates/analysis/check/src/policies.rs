//! Gathers a cluster's admission policies: those that a user names, and those among the documents that are checked.

use std::path::Path;

use rutter_chart::{Error, LoadOptions, native};
use rutter_kube::{Policies, Violation};
use rutter_yaml::Node;

use crate::definitions::valid_yaml;
use crate::source;

/// Adds the objects in a file, or below a folder. Those that name no namespace are taken to be in this one.
pub(crate) fn add_files(
    policies: &mut Policies,
    location: &Path,
    namespace: &str,
    load: &LoadOptions,
) -> Result<(), Error> {
    let mut has_objects = false;
    for (file, files) in rutter_chart::find::manifests_below(&load.files, location)? {
        let source = valid_yaml(source::decoded(&native::slashed(&file), &files.read(&file)?)?, load.helm)?;
        for span in rutter_engine::document_spans(&source.text, load.helm.splitting) {
            let text = source.text.slice(span.clone());
            let roots =
                rutter_yaml::read_nodes(&text).map_err(|error| Error::yaml(&text, &error).context(&source.name))?;
            has_objects |= roots.iter().any(|root| root.get("kind").is_some());
            policies.add_given(&Vec::from_iter(&roots), namespace).map_err(|violation| {
                let line = source.at(span.start + violation.offset).location().line;
                Error::invalid(format!("{}:{line}: {}", source.name, violation.message)).explained(violation.fix)
            })?;
        }
    }
    if has_objects { Ok(()) } else { Err(Error::invalid(format!("{} holds no policy", location.display()))) }
}

/// What the documents of a release add to the policies of its cluster.
pub(crate) struct OwnPolicies {
    pub policies: Policies,
    /// The policies that do not compile.
    pub violations: Vec<Violation>,
    parameter_kinds: Vec<String>,
    /// These or the cluster's have a binding.
    pub has_bindings: bool,
}

impl OwnPolicies {
    pub fn of(documents: &[&Node], namespace: &str, of_cluster: &[&Policies]) -> OwnPolicies {
        let mut policies = Policies::default();
        let violations = policies.add_deployed(documents, namespace);
        let all = || of_cluster.iter().copied().chain([&policies]);
        let (parameter_kinds, has_bindings) =
            (Vec::from_iter(all().flat_map(Policies::parameter_kinds)), all().any(Policies::has_bindings));
        policies.add_parameters(documents, namespace, &parameter_kinds);
        OwnPolicies { policies, violations, parameter_kinds, has_bindings }
    }

    /// Whether the verdicts on other documents may depend on this one.
    pub fn depend_on(&self, document: &Node) -> bool {
        let is_used = |kind: &str| {
            Policies::takes_kind(kind) || kind.ends_with("List") || self.parameter_kinds.iter().any(|own| own == kind)
        };
        self.has_bindings && document.get("kind").is_some_and(|kind| is_used(&kind.spelling()))
    }
}
