//! `rutter package`.

use std::path::{Path, PathBuf};

use rutter_chart::{Chart, Error, LoadOptions, load, native};
use rutter_files::Kind;
use rutter_package::archive;
use rutter_package::provenance::Signer;
use rutter_release::flags::group;
use rutter_release::{Named, SourceOptions};

use crate::cli::environment::source_date;
use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "With SOURCE_DATE_EPOCH set, the same files give the same bytes.\n\nExample:\n  rutter package ./charts/web -d dist"
)]
pub struct Args {
    /// The charts' folders
    #[arg(value_name = "CHART")]
    pub charts: Vec<String>,
    /// The folder to write to
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    destination: String,
    /// Replace the chart's version
    #[arg(long, default_value = "", hide_default_value = true)]
    version: String,
    /// Replace the chart's appVersion
    #[arg(long, value_name = "VERSION", default_value = "", hide_default_value = true)]
    app_version: String,
    /// Update the dependencies first
    #[arg(long, short = 'u')]
    dependency_update: bool,
    /// Write a signed .prov file beside the archive
    #[arg(long)]
    sign: bool,
    /// The name of the key to sign with, or a part of it
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    key: String,
    /// A file whose first line is the key's passphrase, or - for standard input
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<String>,
    #[command(flatten)]
    flags: Flags<{ group::KEYRING | group::PASS_CREDENTIALS | group::ACCESS }>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    if args.charts.is_empty() {
        return Err("need at least one argument, the path to the chart".into());
    }
    if args.sign && args.key.is_empty() {
        return Err("--key is required for signing a package".into());
    }
    let (options, source) = (context.load_options()?, &args.flags.options()?.source);
    let keyring = args.sign.then(|| context.workspace.keyring(source, options.helm)).transpose()?;
    let signer = keyring.as_ref().map(|keyring| keyring.signer(&args.key)).transpose()?;
    let passphrase = signer.as_ref().map(|signer| args.passphrase(signer, context)).transpose()?;
    for folder in &args.charts {
        let chart = args.load(folder.as_ref(), &options, source, context)?;
        let bytes =
            archive::pack(&chart, options.helm, source_date()?).map_err(|error| error.context("failed to save"))?;
        let mut target = PathBuf::from(native::join(&args.destination, &archive::file_name(&chart.metadata)));
        if args.destination == "." {
            target = options.files.absolute(&target);
        }
        let mut staged = options.files.staged();
        staged.add(&target, &bytes)?;
        if let Some((signer, passphrase)) = signer.as_ref().zip(passphrase.as_ref()) {
            staged.add(&target.with_added_extension("prov"), &signer.sign(&chart.metadata, &bytes, passphrase)?)?;
        }
        staged.commit()?;
        output::print_line(format_args!("Successfully packaged chart and saved it to: {}", target.display()))?;
    }
    Ok(())
}

impl Args {
    fn load(
        &self,
        folder: &Path,
        options: &LoadOptions,
        source: &SourceOptions,
        context: &Context,
    ) -> Result<Chart, Failure> {
        if options.files.kind(folder).map_err(|error| Error::io("stat", folder, &error))? != Kind::Folder {
            return Err(
                format!("{} is not a directory; only a chart's folder can be packaged", folder.display()).into()
            );
        }
        if self.dependency_update {
            context
                .client()?
                .update_dependencies(&options.files.absolute(folder), &context.workspace.dependency_options(source)?)?;
        }
        let mut chart = load::from_path(folder, options)?;
        chart.warnings.iter().for_each(output::warn);
        for (field, given) in
            [(&mut chart.metadata.version, &self.version), (&mut chart.metadata.app_version, &self.app_version)]
        {
            if !given.is_empty() {
                field.clone_from(given);
            }
        }
        rutter_semver::Version::parse_as(&chart.metadata.version, options.helm.semver)
            .map_err(|error| error.to_string())?;
        chart.metadata.validate(options.helm)?;
        match chart.missing_dependencies().join(", ") {
            missing if missing.is_empty() => Ok(chart),
            missing => Err(format!("found in Chart.yaml, but missing in charts/ directory: {missing}").into()),
        }
    }

    fn passphrase(&self, signer: &Signer, context: &Context) -> Result<String, Failure> {
        match (signer.locked_name(), &self.passphrase_file) {
            (None, _) => Ok(String::new()),
            (_, Some(file)) => Ok(context
                .workspace
                .read_file(&Named::by_user(file))?
                .to_str()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned()),
            (Some(name), None) => terminal::ask(&format!("Password for key {name:?} >  "), true),
        }
    }
}
