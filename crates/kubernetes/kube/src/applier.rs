//! The program that applies objects decides which of them are deleted, and which changes are refused.

use rutter_value::Data;

const FLUX: &str = "kustomize.toolkit.fluxcd.io/";

/// Who applies some objects, and how it is set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Applier {
    /// Also Flux's helm-controller, which runs Helm's own install and upgrade.
    #[default]
    Helm,
    /// Flux's kustomize-controller.
    Flux { prunes: bool, forces: bool },
    /// `prunes` is true of a manual sync too, since that may prune.
    ArgoCd { prunes: bool, replaces: bool, applies_server_side: bool },
}

fn metadata(object: &Data, map: &str, name: &str) -> String {
    object.get("metadata").and_then(|metadata| metadata.get(map)).map(|all| all.get_string(name)).unwrap_or_default()
}

fn lists(object: &Data, annotation: &str, word: &str) -> bool {
    metadata(object, "annotations", annotation).split(',').any(|item| item.trim() == word)
}

/// Flux takes its marks as labels too, and in any case.
fn has_flux_mark(object: &Data, name: &str, value: &str) -> bool {
    ["annotations", "labels"]
        .iter()
        .any(|map| metadata(object, map, &format!("{FLUX}{name}")).eq_ignore_ascii_case(value))
}

fn has_sync_option(object: &Data, option: &str) -> bool {
    lists(object, "argocd.argoproj.io/sync-options", option)
}

impl Applier {
    /// Whether the object is run at some event, and is not part of what is kept in sync.
    pub fn is_hook(self, object: &Data) -> bool {
        let has = |name| !metadata(object, "annotations", name).is_empty();
        match self {
            Applier::Helm => has("helm.sh/hook"),
            Applier::Flux { .. } => false,
            Applier::ArgoCd { .. } => {
                has("argocd.argoproj.io/hook") || has("helm.sh/hook") && !lists(object, "helm.sh/hook", "crd-install")
            }
        }
    }

    /// Whether the object ever reaches the cluster.
    pub fn applies(self, object: &Data) -> bool {
        let events = metadata(object, "annotations", "helm.sh/hook");
        let is_unknown_to_argo = |event: &str| event.contains("test") || event.contains("rollback");
        match self {
            Applier::Helm | Applier::Flux { .. } => true,
            Applier::ArgoCd { .. } => match metadata(object, "annotations", "argocd.argoproj.io/hook").trim() {
                "" => events.is_empty() || !events.split(',').all(is_unknown_to_argo),
                phases => phases != "Skip",
            },
        }
    }

    /// Whether the object stays in the cluster when it is no longer declared.
    pub fn keeps(self, object: &Data) -> bool {
        match self {
            Applier::Helm => {
                metadata(object, "annotations", "helm.sh/resource-policy").trim().eq_ignore_ascii_case("keep")
            }
            Applier::Flux { prunes, .. } => {
                let marks = [("prune", "disabled"), ("reconcile", "disabled"), ("ssa", "ignore")];
                !prunes || marks.iter().any(|(name, value)| has_flux_mark(object, name, value))
            }
            Applier::ArgoCd { prunes, .. } => !prunes || has_sync_option(object, "Prune=false"),
        }
    }

    /// Whether a change to an immutable field goes through, since the object is made anew or is never updated.
    pub fn takes_immutable_changes(self, object: &Data) -> bool {
        match self {
            Applier::Helm => false,
            Applier::Flux { forces, .. } => {
                let marks =
                    [("force", "enabled"), ("reconcile", "disabled"), ("ssa", "ignore"), ("ssa", "ifnotpresent")];
                forces || marks.iter().any(|(name, value)| has_flux_mark(object, name, value))
            }
            Applier::ArgoCd { replaces, .. } => {
                has_sync_option(object, "Force=true") && (replaces || has_sync_option(object, "Replace=true"))
            }
        }
    }

    /// Whether the object is applied as by `kubectl apply`, which keeps a copy of it in an annotation.
    pub fn copies_into_annotation(self, object: &Data) -> bool {
        let Applier::ArgoCd { replaces, applies_server_side, .. } = self else { return false };
        let is_server_side = has_sync_option(object, "ServerSideApply=true")
            || applies_server_side && !has_sync_option(object, "ServerSideApply=false");
        !is_server_side && !replaces && !has_sync_option(object, "Replace=true")
    }

    /// The same applier, with pruning on or off.
    #[must_use]
    pub fn with_pruning(self, prunes: bool) -> Applier {
        match self {
            Applier::Helm if prunes => Applier::Helm,
            Applier::Helm => Applier::Flux { prunes, forces: false },
            Applier::Flux { forces, .. } => Applier::Flux { prunes, forces },
            Applier::ArgoCd { replaces, applies_server_side, .. } => {
                Applier::ArgoCd { prunes, replaces, applies_server_side }
            }
        }
    }
}
