//! What differs between Helm's releases: one entry for each quirk, with the releases that have it.

use rutter_semver::Dialect;
use rutter_value::url;

use super::number::Number;
use super::{Nulls, PostRendering, RegistryLines, SchemaValidator, Splitting};

/// Declares each quirk as a field of `HelmVersion`, and computes it from the release of Helm and that of its Go.
macro_rules! quirks {
    (|$helm:ident, $go:ident| $($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        /// What one release of Helm does differently from another. Code asks for a quirk, never for a version number.
        #[derive(Debug)]
        #[non_exhaustive]
        pub struct HelmVersion {
            pub version: &'static str,
            pub go_version: &'static str,
            pub git_commit: &'static str,
            $($(#[$doc])* pub $name: $type,)*
        }

        impl HelmVersion {
            pub(super) const fn new(version: &'static str, go_version: &'static str, git_commit: &'static str) -> Self {
                let $helm = Number::new(version);
                let $go = Number::new(go_version);
                HelmVersion { version, go_version, git_commit, $($name: $value,)* }
            }
        }
    };
}

quirks! { |helm, go|
    // The libraries that it is built with.

    /// The default Kubernetes version is 1.`kube_minor`.0.
    kube_minor: u32 = kube_minor(helm);
    semver: Dialect =
        if helm.since("3.21.1") || helm.since("4.2.0") { Dialect::V3_5 }
        else if helm.before("3.19.0") { Dialect::V3_3 }
        else { Dialect::V3_4 };
    url_rules: url::Rules = url::Rules {
        brackets: if go.since("1.26.1") { url::Brackets::AroundAddress }
            else if go.since("1.25.2") { url::Brackets::AroundAddressAfterAnything }
            else { url::Brackets::AroundAnything },
        one_colon_in_http_host: go_language(helm) >= 26,
    };

    // Loading.

    /// `Chart.yaml` is read first, to tell the chart's `apiVersion`; errors in an archive lose their cause.
    detects_api_version: bool = helm.major == 4;
    /// A chart may not be called `.` or `..`.
    refuses_dot_names: bool = helm.since("3.20.2") || helm.since("4.1.4");
    missing_dependencies_advice: &'static str =
        if helm.major == 3 { "An error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies" }
        else if helm.before("4.2.0") { "an error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies" }
        else { "an error occurred while checking for chart dependencies. You may need to run 'helm dependency build' to fetch missing dependencies" };
    /// Two aliases of a chart share its dependencies' state, and its subcharts.
    aliases_share_subcharts: bool = helm.major == 3;

    // Values.

    /// A values file may hold several documents, which are merged.
    multi_document_values: bool = helm.major == 4;
    /// A values file loses a last line that has no line break, if its length is a multiple of 4,096 bytes.
    loses_full_last_line: bool = helm.before("4.3.0");
    /// `--set-json` takes a whole object too.
    set_json_objects: bool = helm.major == 4;
    /// `--set a[` is an error, not the end of the text.
    refuses_open_index: bool = helm.major == 3 || helm.before("4.1.0");
    nulls: Nulls =
        if helm.since("4.2.0") { Nulls::StripDefaults }
        else if helm.since("3.20.1") || helm.since("4.1.3") { Nulls::RemoveSetDefault }
        else if helm.since("3.19.5") || helm.major == 4 { Nulls::RemoveAll }
        else { Nulls::RemoveAnyDefault };
    /// A null under a subchart's key outlives the parent's default, and so removes the subchart's own too.
    passes_nulls_to_subcharts: bool = !helm.before("3.17.1");

    // Schemas.

    schema_validator: SchemaValidator =
        if helm.since("3.22.0") || helm.since("4.3.0") { SchemaValidator::V6_0_3 }
        else if helm.before("3.18.5") { SchemaValidator::Gojsonschema }
        else { SchemaValidator::V6_0_2 };
    /// A `$ref` to a file or a server is an error.
    refuses_external_schemas: bool = helm.since("3.22.2") || helm.since("4.3.3");
    /// A `$ref` to a URN that a values schema does not define is an error, not a warning.
    refuses_schema_urns: bool = helm.before("3.19.1") || helm.before("4.0.2");

    // Templates.

    absent_functions: &'static [&'static str] =
        if helm.before("3.17.0") { &["mustToToml", "mustToYaml", "fromToml", "toYamlPretty"] }
        else if helm.major == 3 { &["mustToToml", "mustToYaml"] }
        else if helm.before("4.2.0") { &["mustToToml"] }
        else { &[] };
    /// Templates have `mustToDuration`, `durationSeconds` and their kin.
    has_duration_functions: bool = helm.since("4.3.0");
    /// TOML is version 1.1, and large floats are written with an exponent.
    toml_1_1: bool = helm.since("3.20.0") || helm.since("4.1.0");
    /// `toToml` writes infinity as `+inf`.
    signs_toml_infinity: bool = helm.before("3.17.0");
    /// `fromToml` blames an early end on the line before the last.
    toml_has_line_zero: bool = helm.before("3.18.0");
    /// `range` takes an integer, and counts up to it.
    ranges_over_integers: bool = go.since("1.24.0");
    /// The key identifier of a generated authority is made with SHA-1, not SHA-256.
    sha1_key_ids: bool = go_language(helm) < 25;
    /// The Go package of `.Values` and `.Capabilities`: `common`, or else `chartutil`.
    common_package: bool = helm.major == 4;
    /// `.Chart` is a map, not a struct.
    chart_is_map: bool = helm.major == 4;
    /// `--kube-version` is a semantic version: it gets three numbers, and keeps a prerelease even for ranges.
    kube_version_is_semver: bool = helm.before("3.19.0");
    /// `.Capabilities.KubeVersion` has the version as it was written, beside the bare numbers.
    keeps_kube_version_suffix: bool = helm.since("4.1.0");
    /// `helm version` and `.Capabilities.HelmVersion` have a `KubeClientVersion`.
    names_kube_client: bool = helm.major == 4;
    /// `.Files.Lines` of an empty file is an empty list, not an error.
    empty_file_has_no_lines: bool = helm.since("3.21.4") || helm.since("4.3.0");

    // Installing.

    /// Objects are sent by server-side apply, which refuses more than a request to create them does.
    applies_server_side: bool = helm.major == 4;

    // Output.

    splitting: Splitting =
        if helm.since("4.2.4") { Splitting::KeepEveryEnd }
        else if helm.since("4.2.0") { Splitting::KeepLastEnd }
        else { Splitting::Trim };
    /// Webhook configurations have a place in the order of kinds.
    sorts_webhooks: bool = helm.major == 4;
    post_rendering: PostRendering =
        if helm.since("4.2.0") { PostRendering::Documents }
        else if helm.major == 4 { PostRendering::Files }
        else { PostRendering::Text };
    /// Plugins have a type and a provenance, which `plugin list` shows.
    has_typed_plugins: bool = helm.major == 4;
    /// A `---` that `{{-` has joined to the next line gets its line break back before a post-renderer reads the file.
    mends_separators: bool = helm.since("4.1.2");

    // Packages and repositories.

    /// `show` starts every CRD with `---`, not only the first of `show all`.
    separates_shown_crds: bool = helm.major == 4;
    invalid_schema_json: &'static str =
        if helm.major == 3 { "Invalid JSON in values.schema.json" } else { "invalid JSON in values.schema.json" };
    stale_lock_advice: &'static str = if helm.since("4.2.0") { " with 'helm dependency update'" } else { "" };
    /// The extra field in a package's gzip header is a subfield as RFC 1952 has them.
    valid_gzip_extra: bool = helm.since("4.2.4");
    /// `SOURCE_DATE_EPOCH` also dates a packed `Chart.lock`, and a malformed one is an error.
    honours_source_date_epoch: bool = helm.since("4.3.0");
    /// A keyring may be GnuPG's `pubring.kbx`, or armoured.
    reads_keybox: bool = helm.since("4.3.0");
    empty_repo_list_fails: bool = helm.major == 3;
    /// `env` has `HELM_CONTENT_CACHE`, and `KUBECONFIG` if that is set.
    has_content_cache: bool = helm.major == 4;
    /// `repo update` fails after a dead repository, without being told to.
    repo_update_fails: bool = helm.major == 4;
    /// A registry that does not speak TLS is tried without it, unasked.
    tries_plain_http: bool = helm.major == 3;
    /// `registry login` takes a host with a scheme or a path.
    login_takes_url: bool = helm.major == 3;
    registry_lines: RegistryLines =
        if helm.since("4.3.0") { RegistryLines::StdoutUnlessPrinting }
        else if helm.since("4.2.1") { RegistryLines::Stdout }
        else { RegistryLines::Stderr };
    /// `--username` and `--password` reach the registries of dependencies only with `--pass-credentials-all`.
    scopes_credentials: bool = helm.since("3.22.2") || helm.since("4.3.3");

    // Errors.

    /// Errors in templates are laid out as a trace, on several lines.
    traces_errors: bool = helm.major == 4;
    /// Errors say which check failed: the release name's, or the dependencies'.
    names_failed_checks: bool = helm.major == 4;
    manifest_head_type: &'static str = if helm.major == 3 { "releaseutil.SimpleHead" } else { "util.SimpleHead" };
    /// With `--debug`, a failed render is reported in place of a `--show-only` that found nothing.
    render_error_beats_show_only: bool = helm.since("4.2.4");

    // Linting.

    /// `lint` without a path is an error; otherwise it means the current folder.
    lint_needs_path: bool = helm.major == 4;
    /// `lint` warns of unknown and repeated fields in `Chart.yaml`, and of a version that is not strict SemVer 2.
    lints_chart_file_strictly: bool = helm.major == 4;
    /// `lint` warns of a missing `templates/`, and calls a file of that name an error.
    lint_needs_templates: bool = helm.major == 4;
    /// `lint` reads `.yml` templates too, and either extension in any case.
    lints_yml: bool = helm.major == 4;
    lints_crds: bool = helm.major == 4;
    /// `lint` looks for `crd-install` hooks and `.Release.Time`.
    lints_helm_2_features: bool = helm.major == 3;
    /// `--skip-schema-validation` also skips the schema's check of `values.yaml`.
    lint_skips_whole_schema: bool = helm.major == 4;
    lint_head_type: &'static str = if helm.major == 3 { "rules.K8sYamlStruct" } else { "rules.k8sYamlStruct" };
    lint_list_annotation: &'static str = if helm.major == 3 { "Annotation" } else { "annotation" };
}

/// The minor version on the `go` line of its `go.mod`, which some of Go's libraries follow.
const fn go_language(helm: Number) -> u32 {
    match (helm.major, helm.minor, helm.patch) {
        (3, ..=16, _) => 22,
        (3, 17, _) => 23,
        (3, 18 | 19, _) | (4, 0, _) => 24,
        (3, 20, _) | (3, 21, 0) | (4, 1, _) => 25,
        _ => 26,
    }
}

const fn kube_minor(helm: Number) -> u32 {
    match (helm.major, helm.minor, helm.patch) {
        (3, ..=16, _) => 31,
        (3, 17, _) => 32,
        (3, 18, _) => 33,
        (3, 19, _) | (4, 0, _) => 34,
        (3, 20, _) | (3, 21, 0 | 1) | (4, 1, _) => 35,
        (3, 21, _) | (4, 2, _) => 36,
        _ => 37,
    }
}
