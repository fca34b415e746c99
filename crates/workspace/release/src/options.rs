//! What can be said of a release, with every field optional.

use std::time::SystemTime;

use rutter_images::{Mirrors, Search};
use rutter_value::Text;

use crate::{InstallOnly, LimitOptions, Named, ValueLayer};

/// A part of the options, which can be laid over the same part from a weaker source.
pub(crate) trait Layer {
    fn over(self, lower: Self) -> Self;
}

/// A single setting replaces the lower one.
impl<T> Layer for Option<T> {
    fn over(self, lower: Self) -> Self {
        self.or(lower)
    }
}

/// A list goes on from the lower one.
impl<T> Layer for Vec<T> {
    fn over(self, mut lower: Self) -> Self {
        lower.extend(self);
        lower
    }
}

/// Defines a struct of options that is layered field by field, so that no field can be forgotten.
macro_rules! layered {
    ($(#[$attribute:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $crate::options::Layer for $name {
            fn over(self, lower: Self) -> Self {
                $name { $($field: $crate::options::Layer::over(self.$field, lower.$field),)* }
            }
        }
    };
}
pub(crate) use layered;

layered! {
    /// What one source says of a release. Most fields are the flags of `helm template` with the same name.
    pub struct ReleaseOptions {
        pub name: Option<String>,
        pub name_template: Option<String>,
        pub generate_name: Option<bool>,
        pub namespace: Option<String>,
        /// The cluster or the stage that the release belongs to, such as `production`.
        pub environment: Option<String>,
        pub helm_version: Option<String>,
        /// A later layer wins.
        pub values: Vec<ValueLayer>,
        /// A render is for the first. `check` uses each.
        pub kube_versions: Option<Vec<String>>,
        pub api_versions: Vec<String>,
        pub is_upgrade: Option<bool>,
        pub skip_schema_validation: Option<bool>,
        pub schema_dir: Option<Named>,
        pub lookup: Vec<SavedObjectsInput>,
        pub seed: Option<String>,
        /// Stops the templates' clock.
        pub now: Option<SystemTime>,
        /// As the variable `TZ` names it.
        pub time_zone: Option<String>,
        pub post_renderer: Option<Named>,
        pub post_renderer_args: Vec<String>,
        pub limits: LimitOptions,
        pub source: SourceOptions,
        pub network: NetworkOptions,
        pub output: OutputOptions,
        pub images: ImageOptions,
        pub install_only: InstallOnly,
    }
}

layered! {
    /// Which chart to take from where.
    #[derive(PartialEq, Eq, Hash)]
    pub struct SourceOptions {
        pub repo: Option<String>,
        pub version: Option<String>,
        pub devel: Option<bool>,
        pub verify: Option<bool>,
        pub keyring: Option<Named>,
        pub dependency_update: Option<bool>,
        pub access: AccessOptions,
    }
}

layered! {
    /// How to get into a repository or a registry.
    #[derive(PartialEq, Eq, Hash)]
    pub struct AccessOptions {
        pub username: Option<String>,
        pub password: Option<String>,
        pub pass_credentials: Option<bool>,
        pub ca_file: Option<Named>,
        pub cert_file: Option<Named>,
        pub key_file: Option<Named>,
        pub insecure: Option<bool>,
        pub plain_http: Option<bool>,
    }
}

layered! {
    /// Where Helm keeps its files, and where downloads really come from.
    #[derive(PartialEq, Eq, Hash)]
    pub struct NetworkOptions {
        pub mirrors: MirrorRules,
        pub skip_digest_check: Option<bool>,
        pub repository_config: Option<Named>,
        pub repository_cache: Option<Named>,
        pub registry_config: Option<Named>,
        /// Only `env` prints this. rutter keeps charts beside the indexes.
        pub content_cache: Option<Named>,
    }
}

layered! {
    /// Which documents are wanted, and where they go.
    pub struct OutputOptions {
        pub show_only: Vec<String>,
        pub include_crds: Option<bool>,
        pub no_hooks: Option<bool>,
        pub skip_tests: Option<bool>,
        pub debug: Option<bool>,
        /// `--output-dir`.
        pub folder: Option<Named>,
        /// `--release-name`.
        pub folder_per_release: Option<bool>,
        /// One file for all documents.
        pub file: Option<Named>,
    }
}

layered! {
    /// Which images count, and where they are moved to.
    pub struct ImageOptions {
        pub mirrors: Vec<rutter_images::Mirror>,
        pub mentioned: Option<bool>,
    }
}

/// Objects for `lookup` to find.
#[derive(Clone, Debug)]
pub enum SavedObjectsInput {
    File(Named),
    Text(Text),
}

/// Has what lies below the URL `from` fetched from another URL or from a folder. Both are checked only for a download.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MirrorRule {
    pub from: String,
    pub to: Named,
}

/// Of the rules from one source, the longest `from` wins. A rule from a stronger source wins even over a longer one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MirrorRules(pub Vec<MirrorRule>);

impl Layer for MirrorRules {
    fn over(self, MirrorRules(mut lower): Self) -> Self {
        let folder = |url: &str| format!("{}/", url.trim().trim_end_matches('/'));
        lower.retain(|weak| !self.0.iter().any(|strong| folder(&weak.from).starts_with(&folder(&strong.from))));
        MirrorRules(self.0.over(lower))
    }
}

impl ReleaseOptions {
    /// Lays these options over weaker ones. A setting replaces the weaker one, and a list goes on from it.
    #[must_use]
    pub fn over(self, lower: ReleaseOptions) -> ReleaseOptions {
        Layer::over(self, lower)
    }
}

impl SourceOptions {
    /// `--repo`, if it was given.
    pub fn repository_url(&self) -> Option<&str> {
        self.repo.as_deref().filter(|url| !url.is_empty())
    }

    pub fn verifies(&self) -> bool {
        self.verify == Some(true)
    }

    pub fn updates_dependencies(&self) -> bool {
        self.dependency_update == Some(true)
    }
}

impl ImageOptions {
    pub fn mirrors(&self) -> Option<Mirrors> {
        (!self.mirrors.is_empty()).then(|| Mirrors(self.mirrors.clone()))
    }

    pub fn search(&self) -> Search {
        if self.mentioned == Some(true) { Search::WithMentions } else { Search::Fields }
    }
}

#[cfg(test)]
mod tests {
    use crate::Origin;
    use crate::flags::{options_of, parse};

    fn options(command_line: &str) -> super::ReleaseOptions {
        let words = Vec::from_iter(command_line.split(' ').map(str::to_owned));
        options_of(&parse(&words).unwrap().0, &Origin::User).unwrap()
    }

    #[test]
    fn a_setting_replaces_and_a_list_goes_on() {
        let both = options("--seed b -a y --is-upgrade=false").over(options("--seed a -a x --is-upgrade -n shop"));
        assert_eq!((both.seed.as_deref(), both.namespace.as_deref()), (Some("b"), Some("shop")));
        assert_eq!((both.api_versions, both.is_upgrade), (vec!["x".to_owned(), "y".to_owned()], Some(false)));
    }

    #[test]
    fn a_stronger_mirror_wins_over_a_longer_one() {
        let both = options("--mirror https://a.test/=one")
            .over(options("--mirror https://a.test/b=two,https://a.testing=three"));
        assert_eq!(Vec::from_iter(both.network.mirrors.0.iter().map(|rule| &rule.to.written)), ["three", "one"]);
    }
}
