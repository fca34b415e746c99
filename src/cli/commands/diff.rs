//! `rutter diff`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rutter_chart::find;
use rutter_diff::{Concern, Format};
use rutter_release::flags::{Flag, group};
use rutter_workspace::jobs::diff::{DiffOptions, DiffTarget};

use crate::cli::flags::{Flags, SelectionFlags};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter diff OLD NEW [OPTIONS]\n       rutter diff [NAME] CHART --base REF|--old-... [OPTIONS]\n       rutter diff --releases FILE --base REF [OPTIONS]\n       rutter diff [--base REF] [OPTIONS]   (for what rutter.yaml lists)",
    after_help = "Example:\n  rutter diff ./charts/web --old-set replicas=1 --set replicas=3 --fail-on immutable\n\nThe status is 0 for no change, 1 for changes and 2 for an error."
)]
pub struct Args {
    /// The old and the new chart, or the one for both sides: a folder, a .tgz, REPOSITORY/NAME or a URL. Or files or
    /// folders of manifests
    #[arg(value_name = "CHART")]
    positionals: Vec<String>,
    /// The release's name [default: release-name]
    #[arg(long)]
    name: Option<String>,
    /// Compare each release in a list, as `batch` reads them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["positionals", "name"])]
    releases: Option<String>,
    /// The format
    #[arg(long, short = 'o', alias = "output", default_value = "text", value_parser = ["text", "markdown", "json"])]
    format: String,
    /// Make the status 1 only for these, separated by commas
    #[arg(long, value_name = "CONCERN", value_delimiter = ',', default_value = "change", value_parser = concern())]
    fail_on: Vec<Concern>,
    /// Also compare under the values that reach the charts' other branches, and list the values that were removed or changed
    #[arg(long)]
    explore: bool,
    /// How many renders to explore each chart with
    #[arg(long, value_name = "N", requires = "explore", default_value_t = rutter_check::Exploration::DEFAULT_RENDERS)]
    explore_renders: usize,
    #[command(flatten)]
    flags: Flags<{ group::TEMPLATE & !group::OUTPUT_FOLDER }>,
    #[command(flatten)]
    old: OldFlags,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// Each takes the place of the flag without `old-`, on the old side.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The old side")]
struct OldFlags {
    /// Take the chart and the values files from the commit at which this branch left REF
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// In place of --helm-version
    #[arg(long, value_name = "X.Y[.Z]")]
    old_helm_version: Option<String>,
    /// In place of --version
    #[arg(long, value_name = "VERSION")]
    old_version: Option<String>,
    /// In place of --repo
    #[arg(long, value_name = "URL")]
    old_repo: Option<String>,
    /// In place of --kube-version
    #[arg(long, value_name = "VERSION")]
    old_kube_version: Option<String>,
    /// In place of all --values; '' for none
    #[arg(long, value_name = "FILE")]
    old_values: Vec<String>,
    /// In place of all --set; '' for none
    #[arg(long, value_name = "KEY=VALUE")]
    old_set: Vec<String>,
    /// In place of all --set-string
    #[arg(long, value_name = "KEY=VALUE")]
    old_set_string: Vec<String>,
    /// In place of all --set-json
    #[arg(long, value_name = "KEY=JSON")]
    old_set_json: Vec<String>,
    /// In place of all --set-file
    #[arg(long, value_name = "KEY=FILE")]
    old_set_file: Vec<String>,
    /// In place of all --set-literal
    #[arg(long, value_name = "KEY=TEXT")]
    old_set_literal: Vec<String>,
    /// In place of all --api-versions
    #[arg(long, value_name = "GROUP/VERSION")]
    old_api_versions: Vec<String>,
}

fn concern() -> impl TypedValueParser<Value = Concern> {
    let named =
        |name: String| Concern::ALL.into_iter().find(|concern| concern.name() == name).unwrap_or(Concern::Change);
    PossibleValuesParser::new(Concern::ALL.map(Concern::name)).map(named)
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let format = match args.format.as_str() {
        "markdown" => Format::Markdown,
        "json" => Format::Json,
        _ if context.global.wants_colour() => Format::Coloured,
        _ => Format::Text,
    };
    let options = DiffOptions { format: Some(format), ..args.options(context)? };
    let diffs = context.workspace.diff(&options)?;
    let failed = diffs.iter().filter(|diff| diff.has_failed()).count();
    // In a terminal, a single release's error has been printed already.
    if (failed, diffs.len()) != (1, 1) || matches!(format, Format::Markdown | Format::Json) {
        output::print(rutter_diff::report(&diffs, format).as_bytes())?;
    }
    match (failed, diffs.len()) {
        (0, _) => {}
        (_, 1) => return Err(Failure::silent(2)),
        (_, count) => return Err(format!("{failed} of {count} releases could not be compared").into()),
    }
    let fails = args.fail_on.iter().any(|&concern| diffs.iter().any(|diff| diff.has(concern)));
    if fails { Err(Failure::silent(1)) } else { Ok(()) }
}

impl Args {
    fn options(&self, context: &Context) -> Result<DiffOptions, Failure> {
        let selection = self.selection.selection();
        let (name, charts) = self.name_and_charts(context, selection.since.is_some());
        let names_old_side = self.old != OldFlags::default() || charts.len() > 1;
        // Where nothing says what the old side is, it is the revision of `--since`. Without that, what `rutter.yaml` lists is
        // compared with the last commit, as by `git diff`.
        let is_of_settings = charts.is_empty()
            && self.releases.is_none()
            && (!context.workspace.settings().file().is_empty() || context.workspace.has_declarations());
        let implied_base = selection.since.clone().or(is_of_settings.then(|| "HEAD".into()));
        if !names_old_side && implied_base.is_none() {
            return Err("diff needs two charts, or else --base or an --old- flag to say what the old side is".into());
        }
        let base = if names_old_side { self.old.base.clone() } else { implied_base };
        let target = self.target(charts)?;
        let [mut old, mut new] = [context.options(&self.old.applied_to(&self.flags))?, context.options(&self.flags)?];
        new.install_only.check()?;
        (old.name, new.name) = (name.clone(), name);
        if self.explore && !new.output.show_only.is_empty() {
            return Err("--explore compares whole charts, and cannot be used with --show-only".into());
        }
        let explored_renders = self.explore.then_some(self.explore_renders);
        Ok(DiffOptions { target, base, old, new, selection, explored_renders, format: None })
    }

    /// Takes `NAME CHART` as `template` does, where the first cannot be the old chart and a flag says what the old side is.
    fn name_and_charts(&self, context: &Context, has_since: bool) -> (Option<String>, &[String]) {
        let names_repository = self.flags.0.iter().any(|(flag, _)| flag.name == "repo") || self.old.old_repo.is_some();
        match &self.positionals[..] {
            [first, _]
                if (self.old != OldFlags::default() || has_since)
                    && self.name.is_none()
                    && !names_repository
                    && first.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
                    && !find::is_chart_folder(context.files(), first.as_ref()) =>
            {
                (Some(first.clone()), &self.positionals[1..])
            }
            charts => (self.name.clone(), charts),
        }
    }

    fn target(&self, charts: &[String]) -> Result<DiffTarget, Failure> {
        let old_flags = self.old.applied_to(&Flags::<0>::default());
        match (&self.releases, charts) {
            (Some(_), _) if self.flags.has_any(group::RELEASE & !group::LIMITS) || old_flags.has_any(group::RELEASE) => {
                Err("a list has the values and flags of its releases; with --releases, use --base or --old-helm-version".into())
            }
            (Some(file), _) => Ok(DiffTarget::List(file.clone())),
            (None, []) if self.name.is_some() => {
                Err("--name is for a chart that is named; a listed release has a name of its own".into())
            }
            (None, []) => self.flags.check_suit_any_release().and(old_flags.check_suit_any_release()).map(|()| DiffTarget::Listed),
            (None, [old, new] | [old @ new]) => Ok(DiffTarget::Charts { old: old.clone(), new: new.clone() }),
            _ => Err("diff takes one chart or two; give the release's name with --name".into()),
        }
    }
}

impl OldFlags {
    /// The flags of the old side.
    fn applied_to<const GROUPS: u32>(&self, flags: &Flags<GROUPS>) -> Flags<GROUPS> {
        let mut given = flags.0.clone();
        for (name, values) in [
            ("helm-version", self.old_helm_version.as_slice()),
            ("version", self.old_version.as_slice()),
            ("repo", self.old_repo.as_slice()),
            ("kube-version", self.old_kube_version.as_slice()),
            ("values", &self.old_values),
            ("set", &self.old_set),
            ("set-string", &self.old_set_string),
            ("set-json", &self.old_set_json),
            ("set-file", &self.old_set_file),
            ("set-literal", &self.old_set_literal),
            ("api-versions", &self.old_api_versions),
        ] {
            let Some(flag) = Flag::named(name).filter(|_| !values.is_empty()) else { continue };
            given.retain(|(other, _)| other.name != name);
            given.extend(values.iter().filter(|value| !value.is_empty()).map(|value| (flag, value.clone())));
        }
        Flags(given)
    }
}
