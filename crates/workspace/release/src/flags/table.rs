use rutter_chart::values::ValueInput;
use rutter_value::limits::Limits;

use super::group::*;
use super::{Apply, Argument, Flag, Takes, split_list, switch_value};
use crate::{MirrorRule, Named, ReleaseOptions, SavedObjectsInput, ValueLayer, Values};

/// In the order of the help. A flag that is not here cannot be given by a repository's file.
#[rustfmt::skip]
pub static FLAGS: &[Flag] = &[
    value(NAME, "name-template", "TEMPLATE", |o, a| a.string(&mut o.name_template))
        .help("A template that gives the release's name"),
    switch(NAME, "generate-name", |o, a| a.switch(&mut o.generate_name)).short('g'),
    switch(DEPENDENCIES, "dependency-update", |o, a| a.switch(&mut o.source.dependency_update))
        .help("Update the dependencies first, if any is missing"),
    value(NAME, "post-renderer", "PROGRAM", |o, a| a.path(&mut o.post_renderer))
        .help("Pass the manifests through a program, or through an installed Helm 4 plugin of this name"),
    value(NAME, "post-renderer-args", "ARGUMENT", |o, a| a.push(&mut o.post_renderer_args))
        .help("An argument for the post-renderer"),

    value(VALUES, "values", "FILE", |o, a| a.values_files(o)).short('f')
        .help("A values file, its URL, or - for standard input; a later one wins"),
    value(VALUES, "set", "KEY=VALUE", |o, a| a.values(o, ValueInput::Set))
        .help("Set values: a.b=1,c[0]=x,d={y,z}"),
    value(VALUES, "set-string", "KEY=VALUE", |o, a| a.values(o, ValueInput::SetString))
        .help("Set values, as strings"),
    value(VALUES, "set-json", "KEY=JSON", |o, a| a.values(o, ValueInput::SetJson))
        .help("Set values from JSON"),
    value(VALUES, "set-file", "KEY=FILE", |o, a| a.values(o, ValueInput::SetFile))
        .help("Set values to the contents of files"),
    value(VALUES, "set-literal", "KEY=TEXT", |o, a| a.values(o, ValueInput::SetLiteral))
        .help("Set one value to a string, with no escapes"),

    value(CLUSTER, "kube-version", "VERSION", |o, a| set(&mut o.kube_versions, a.nonempty().map(|version| vec![version])))
        .help("The Kubernetes version in .Capabilities"),
    value(CLUSTER, "api-versions", "GROUP/VERSION", |o, a| a.list(&mut o.api_versions)).short('a')
        .help("Further API versions in .Capabilities"),
    switch(CLUSTER, "is-upgrade", |o, a| a.switch(&mut o.is_upgrade))
        .help("Set .Release.IsUpgrade, not .Release.IsInstall"),
    switch(SCHEMAS, "skip-schema-validation", |o, a| a.switch(&mut o.skip_schema_validation))
        .help("Do not check the values against values.schema.json"),
    value(SCHEMAS, "schema-dir", "DIR", |o, a| a.path(&mut o.schema_dir))
        .help("Copies of the remote schemas that a values schema refers to, as DIR/HOST/PATH [env: RUTTER_SCHEMA_DIR]"),
    value(CLUSTER, "lookup", "FILE", |o, a| push(&mut o.lookup, SavedObjectsInput::File(a.origin.name(a.value))))
        .help("Answer `lookup` from objects saved with `kubectl get -o yaml`"),
    value(SEED, "seed", "TEXT", |o, a| a.string(&mut o.seed))
        .help("Make every random function repeatable. A seeded secret is only as secret as its seed"),

    switch(LIMITS, "no-symlinks", |o, a| a.switch(&mut o.limits.no_symlinks))
        .help("Refuse a chart that holds a symbolic link"),
    value(LIMITS, "max-chart-size", "SIZE", |o, a| set(&mut o.limits.max_chart_size, Some(a.size()?)))
        .help("Bytes in a chart with its archives unpacked [default: 512M]"),
    value(LIMITS, "max-output-size", "SIZE", |o, a| a.small_size(&mut o.limits.max_output_size))
        .help("Bytes that the templates write [default: 512M, at most 1G]"),
    value(LIMITS, "max-string-size", "SIZE", |o, a| a.small_size(&mut o.limits.max_string_size))
        .help("Bytes in one string [default: 128M, at most 1G]"),
    value(LIMITS, "max-list-items", "COUNT", |o, a| a.small_size(&mut o.limits.max_list_items))
        .help("Items in one list [default: 10000000]"),
    value(LIMITS, "max-depth", "COUNT", |o, a| a.count(&mut o.limits.max_depth))
        .help("Nesting of values, blocks and calls [default: 10000]"),
    value(LIMITS, "max-steps", "COUNT", |o, a| set(&mut o.limits.max_steps, Some(a.size()?)))
        .help("Work and memory in one render [default: 150000000]"),

    value(VERSION, "repo", "URL", |o, a| a.string(&mut o.source.repo))
        .help("Take the chart from the repository at this URL"),
    value(VERSION, "version", "VERSION", |o, a| a.string(&mut o.source.version))
        .help("A version, or a range such as ^2.0.0 [default: the newest release]"),
    switch(VERSION, "devel", |o, a| a.switch(&mut o.source.devel))
        .help("Without --version, take a prerelease too"),
    switch(VERSION, "verify", |o, a| a.switch(&mut o.source.verify))
        .help("Refuse a chart that no key in the keyring has signed"),
    value(KEYRING, "keyring", "FILE", |o, a| a.path(&mut o.source.keyring))
        .help("The keys, as `gpg --export` writes them [default: ~/.gnupg/pubring.gpg]"),
    switch(PASS_CREDENTIALS, "pass-credentials", |o, a| a.switch(&mut o.source.access.pass_credentials))
        .aliases(&["pass-credentials-all"])
        .help("Give the password to the other hosts that the repository or the chart names, too"),
    value(LOGIN, "username", "USERNAME", |o, a| a.string(&mut o.source.access.username)).help("The user's name"),
    value(LOGIN, "password", "PASSWORD", |o, a| a.string(&mut o.source.access.password)).help("The user's password"),
    value(TLS, "ca-file", "FILE", |o, a| a.path(&mut o.source.access.ca_file))
        .help("Trust these certificates, in place of the system's"),
    value(TLS, "cert-file", "FILE", |o, a| a.path(&mut o.source.access.cert_file)).help("A client certificate"),
    value(TLS, "key-file", "FILE", |o, a| a.path(&mut o.source.access.key_file)).help("The client certificate's key"),
    switch(TLS, "insecure-skip-tls-verify", |o, a| a.switch(&mut o.source.access.insecure)).aliases(&["insecure"])
        .help("Accept any certificate"),
    switch(TLS, "plain-http", |o, a| a.switch(&mut o.source.access.plain_http)).help("Reach a registry without TLS"),

    value(DOCUMENTS, "show-only", "PATTERN", |o, a| a.push(&mut o.output.show_only)).short('s')
        .help("Take only what these templates give: templates/service.yaml"),
    switch(DOCUMENTS, "include-crds", |o, a| a.switch(&mut o.output.include_crds)).help("Take the files in crds/ too"),
    switch(DOCUMENTS, "no-hooks", |o, a| a.switch(&mut o.output.no_hooks)).help("Leave out hooks"),
    switch(SKIP_TESTS, "skip-tests", |o, a| a.switch(&mut o.output.skip_tests)).help("Leave out tests"),
    value(OUTPUT_FOLDER, "output-dir", "DIR", |o, a| a.path(&mut o.output.folder))
        .help("Write a file for each template below this folder"),
    switch(OUTPUT_FOLDER, "release-name", |o, a| a.switch(&mut o.output.folder_per_release))
        .help("With --output-dir, write below a folder named for the release"),

    value(IMAGES, "image-mirror", "FROM=TO", |o, a| push(&mut o.images.mirrors, a.value.parse()?))
        .help("Move the images at or below FROM to TO: docker.io=registry.example/hub"),
    switch(IMAGES, "mentioned", |o, a| a.switch(&mut o.images.mentioned))
        .help("Also take what looks like an image in arguments, variables and ConfigMaps, where operators have theirs"),

    switch(INSTALL_ONLY, "create-namespace", ignore).aliases(&[
        "force", "force-replace", "force-conflicts", "server-side", "replace", "wait-for-jobs", "atomic",
        "rollback-on-failure", "disable-openapi-validation", "skip-crds", "render-subchart-notes", "hide-notes",
        "take-ownership",
    ]),
    value(INSTALL_ONLY, "description", "TEXT", ignore),
    value(INSTALL_ONLY, "timeout", "DURATION", |_, a| rutter_sprig::parse_duration(a.value.as_bytes()).map(drop)),
    flag(INSTALL_ONLY, "wait", Takes::OptionalValue("watcher"), ignore),
    value(INSTALL_ONLY, "labels", "KEY=VALUE", |o, a| a.list(&mut o.install_only.labels)).short('l'),
    flag(INSTALL_ONLY, "dry-run", Takes::OptionalValue("client"), |o, a| a.string(&mut o.install_only.dry_run)),
    switch(INSTALL_ONLY, "validate", |o, a| a.switch(&mut o.install_only.validate)),
    switch(INSTALL_ONLY, "enable-dns", |o, a| a.switch(&mut o.install_only.enable_dns)),

    value(GLOBAL, "helm-version", "X.Y[.Z]", |o, a| set(&mut o.helm_version, a.nonempty()))
        .help("The Helm release to follow, as `helm version --short` names it: 3.16 to 3.22, 4.0 to 4.3, or latest \
            [default: 4.2.0] [env: RUTTER_HELM_VERSION]"),
    value(GLOBAL, "namespace", "NAMESPACE", |o, a| set(&mut o.namespace, a.nonempty())).short('n')
        .help("The release's namespace [default: the kubeconfig context's, or \"default\"] [env: HELM_NAMESPACE]"),
    switch(GLOBAL, "debug", |o, a| a.switch(&mut o.output.debug))
        .help("Print the rendered files even if they are not valid YAML"),
    value(GLOBAL, "mirror", "FROM=TO", |o, a| a.mirrors(&mut o.network.mirrors.0))
        .help("Fetch what lies below the URL FROM from TO, which is another URL or a folder of archives \
            [env: RUTTER_MIRROR, separated by commas]"),
    switch(GLOBAL, "skip-digest-check", |o, a| a.switch(&mut o.network.skip_digest_check))
        .help("Only warn of an archive that lacks the digest in its repository's index [env: RUTTER_SKIP_DIGEST_CHECK]"),
    // A registry's settings name credential helpers, and the other two name files to read and a place to write.
    value(GLOBAL, "registry-config", "FILE", |o, a| a.path(&mut o.network.registry_config)).leads_to_programs(),
    value(GLOBAL, "repository-config", "FILE", |o, a| a.path(&mut o.network.repository_config)).leads_to_programs(),
    value(GLOBAL, "repository-cache", "DIR", |o, a| a.path(&mut o.network.repository_cache)).leads_to_programs(),
    value(GLOBAL, "content-cache", "DIR", |o, a| a.path(&mut o.network.content_cache)),
    // Helm's settings for a cluster's client change nothing here.
    value(GLOBAL, "kube-apiserver", "TEXT", ignore).aliases(&[
        "kube-token", "kube-as-user", "kube-as-group", "kube-ca-file", "kube-tls-server-name", "burst-limit", "qps",
    ]),
    switch(GLOBAL, "kube-insecure-skip-tls-verify", ignore),
];

const fn flag(group: u32, name: &'static str, takes: Takes, apply: Apply) -> Flag {
    Flag { name, short: None, aliases: &[], group, takes, help: "", leads_to_programs: false, apply }
}

const fn switch(group: u32, name: &'static str, apply: Apply) -> Flag {
    flag(group, name, Takes::Switch, apply)
}

const fn value(group: u32, name: &'static str, value_name: &'static str, apply: Apply) -> Flag {
    flag(group, name, Takes::Value(value_name), apply)
}

impl Flag {
    const fn short(self, short: char) -> Flag {
        Flag { short: Some(short), ..self }
    }

    const fn aliases(self, aliases: &'static [&'static str]) -> Flag {
        Flag { aliases, ..self }
    }

    const fn help(self, help: &'static str) -> Flag {
        Flag { help, ..self }
    }

    const fn leads_to_programs(self) -> Flag {
        Flag { leads_to_programs: true, ..self }
    }
}

type Outcome = Result<(), String>;

fn ignore(_: &mut ReleaseOptions, _: Argument) -> Outcome {
    Ok(())
}

fn set<T>(option: &mut T, value: T) -> Outcome {
    *option = value;
    Ok(())
}

fn push<T>(list: &mut Vec<T>, item: T) -> Outcome {
    list.push(item);
    Ok(())
}

impl Argument<'_> {
    /// As in Helm, an empty setting is none.
    fn nonempty(self) -> Option<String> {
        (!self.value.is_empty()).then(|| self.value.to_owned())
    }

    fn switch(self, option: &mut Option<bool>) -> Outcome {
        set(option, Some(switch_value(self.value)?))
    }

    fn string(self, option: &mut Option<String>) -> Outcome {
        set(option, Some(self.value.to_owned()))
    }

    fn path(self, option: &mut Option<Named>) -> Outcome {
        set(option, self.nonempty().map(|path| self.origin.name(path)))
    }

    fn push(self, list: &mut Vec<String>) -> Outcome {
        push(list, self.value.to_owned())
    }

    fn list(self, list: &mut Vec<String>) -> Outcome {
        list.extend(split_list(self.value));
        Ok(())
    }

    fn values(self, options: &mut ReleaseOptions, input: fn(String) -> ValueInput) -> Outcome {
        let values = Values::Input(input(self.value.to_owned()));
        push(&mut options.values, ValueLayer { values, origin: self.origin.clone() })
    }

    fn values_files(self, options: &mut ReleaseOptions) -> Outcome {
        split_list(self.value).iter().try_for_each(|value| Argument { value, ..self }.values(options, ValueInput::File))
    }

    fn mirrors(self, rules: &mut Vec<MirrorRule>) -> Outcome {
        for rule in self.value.split([',', '\n']).filter(|rule| !rule.trim().is_empty()) {
            let (from, to) = rule.split_once('=').unwrap_or((rule, ""));
            rules.push(MirrorRule { from: from.trim().to_owned(), to: self.origin.name(to.trim()) });
        }
        Ok(())
    }

    fn count(self, option: &mut Option<u64>) -> Outcome {
        set(option, Some(self.value.parse::<u32>().map_err(|error| error.to_string())?.into()))
    }

    fn size(self) -> Result<u64, String> {
        let (digits, unit) =
            self.value.split_at(self.value.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.value.len()));
        let unit = unit.trim_end_matches('B').trim_end_matches('i');
        let power = ["", "K", "M", "G"].iter().position(|known| unit.eq_ignore_ascii_case(known));
        let size = power.and_then(|power| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
        size.ok_or_else(|| "expected a whole number, which may end in K, M or G".into())
    }

    fn small_size(self, option: &mut Option<u64>) -> Outcome {
        let size = self.size()?;
        if size > Limits::LARGEST_SIZE as u64 { Err("the most is 1G".into()) } else { set(option, Some(size)) }
    }
}
