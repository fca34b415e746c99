//! The releases of helm-unittest that are followed, and what differs between them.

#[derive(Debug)]
#[non_exhaustive]
pub struct PluginRelease {
    /// `skip.minimumVersion` is compared with it.
    pub version: &'static str,
    /// The release of Helm whose library it renders with.
    pub helm: &'static str,
    /// The earlier release whose rules are used, if rutter has never been compared with this one.
    pub follows: Option<&'static str>,
    /// `equal` tidies the strings inside a map or a list too.
    pub(crate) tidies_nested_strings: bool,
    /// A `documentSelector` must find a document in one of its templates, not in each.
    pub(crate) selects_across_templates: bool,
}

const V1_1_0: PluginRelease = PluginRelease {
    version: "1.1.0",
    helm: "3.20.2",
    follows: None,
    tidies_nested_strings: false,
    selects_across_templates: false,
};
const V1_1_2: PluginRelease = PluginRelease {
    version: "1.1.2",
    helm: "3.21.3",
    follows: None,
    tidies_nested_strings: true,
    selects_across_templates: true,
};

impl PluginRelease {
    pub const ALL: &[PluginRelease] =
        &[V1_1_0, V1_1_0.standing_for("1.1.1"), V1_1_2, V1_1_2.standing_for("1.2.0"), V1_1_2.standing_for("1.2.1")];
    /// The default stays when newer releases are added, so that an upgrade of rutter changes no verdict.
    pub const DEFAULT: &PluginRelease = &PluginRelease::ALL[0];

    const fn standing_for(self, version: &'static str) -> PluginRelease {
        PluginRelease { version, follows: Some(self.version), ..self }
    }

    pub fn find(wanted: &str) -> Result<&'static PluginRelease, String> {
        let version = wanted.strip_prefix('v').unwrap_or(wanted);
        PluginRelease::ALL.iter().find(|release| release.version == version).ok_or_else(|| {
            let known: Vec<&str> = PluginRelease::ALL.iter().map(|release| release.version).collect();
            format!("unsupported helm-unittest version {wanted:?}: give one of {}", known.join(", "))
        })
    }
}
