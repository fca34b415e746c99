//! The commands of Helm and of its common plugins that rutter does not have, and why.

const NEEDS_CLUSTER: &str = "needs a cluster, and rutter uses none; `rutter template` prints the manifests";

/// The command that they would be below, their names, and the end of a sentence that starts with the name.
const UNSUPPORTED: &[(&str, &[&str], &str)] = &[
    (
        "rutter",
        &[
            "install",
            "upgrade",
            "uninstall",
            "un",
            "delete",
            "del",
            "rollback",
            "list",
            "ls",
            "status",
            "history",
            "hist",
            "get",
        ],
        NEEDS_CLUSTER,
    ),
    ("rutter", &["docs"], "is not in rutter; `rutter COMMAND --help` describes each command"),
    ("rutter", &["init", "serve", "reset", "home", "2to3"], "belongs to Helm 2, which rutter does not follow"),
    ("rutter", &["mapkubeapis", "dashboard"], "is a Helm plugin that needs a cluster, and rutter uses none"),
    (
        "rutter",
        &["secrets"],
        "is a Helm plugin, which rutter does not run; decrypt first: `sops -d FILE | rutter template -f - ...`",
    ),
    (
        "rutter",
        &["kubeconform", "kubeval"],
        "is a Helm plugin, which rutter does not run; `rutter check` validates the objects",
    ),
    (
        "rutter",
        &["cm-push", "nexus-push", "push-artifactory", "s3", "gcs"],
        "is a Helm plugin, which rutter does not run; `rutter push` uploads to a registry, and `rutter repo index` indexes a folder",
    ),
    ("rutter", &["schema", "schema-gen", "sigstore", "git"], "is a Helm plugin, which rutter does not run"),
    (
        "plugin",
        &["uninstall", "remove", "rm"],
        "has nothing to remove: rutter installs no plugins, and unittest is built in",
    ),
    ("plugin", &["package", "verify"], "is for the plugins of Helm itself; rutter installs none"),
    (
        "search",
        &["hub"],
        "asks Artifact Hub, and rutter calls only servers that you name; `rutter search repo` searches the added repositories",
    ),
];

pub fn reason(parent: &str, name: &str) -> Option<&'static str> {
    UNSUPPORTED
        .iter()
        .find(|(own_parent, names, _)| *own_parent == parent && names.contains(&name))
        .map(|(.., reason)| *reason)
}
