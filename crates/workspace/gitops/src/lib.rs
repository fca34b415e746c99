//! Follows what Flux and Argo CD would deploy from a repository, with no cluster.
//!
//! [`Follower`] starts from some objects. Each Kustomization, HelmRelease, Application and ApplicationSet among them gives
//! [`Unit`]s, whose objects may declare more (`flux`, `argocd`). What cannot be followed becomes a [`Gap`], and is never
//! passed over. Charts and other repositories are reached through [`Surroundings`], which the workspace supplies.

mod argocd;
mod flux;
mod follow;
mod gap;
mod helm_charts;
mod inventory;
mod referents;
mod source;
mod versions;

pub use follow::{Follower, is_declaration, may_hold_declaration};
pub use gap::{Gap, GapKind};
pub use inventory::{Content, DeclaredRelease, Inventory, Unit};
pub use source::{Source, Surroundings, is_same_repository};
pub use versions::helm_of_argocd;
