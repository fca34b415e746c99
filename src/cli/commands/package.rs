//! `rutter package`.

use std::path::{Path, PathBuf};

use rutter_chart::{Chart, Error, LoadOptions, load, native};
use rutter_package::archive;
use rutter_package::provenance::Signer;

use crate::cli::flags::{AccessFlags, Global, KeyringFlag, source_date};
use crate::cli::output::{self, Staged};
use crate::cli::terminal::{self, Steps};
use crate::cli::{Failure, input};

#[derive(clap::Args)]
#[command(
    after_help = "With SOURCE_DATE_EPOCH set, the same files give the same bytes.\n\nExample:\n  rutter package ./charts/web -d dist"
)]
pub struct Args {
    /// The charts' folders
    #[arg(value_name = "CHART")]
    charts: Vec<PathBuf>,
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
    #[command(flatten)]
    keyring: KeyringFlag,
    /// A file whose first line is the key's passphrase, or - for standard input
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<String>,
    #[command(flatten)]
    access: AccessFlags,
    /// Give --username and --password to every registry that the chart names, as Helm before 3.22.2 and 4.3.3 always does
    #[arg(long)]
    pass_credentials_all: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<(), Failure> {
    if args.charts.is_empty() {
        return Err("need at least one argument, the path to the chart".into());
    }
    if args.sign && args.key.is_empty() {
        return Err("--key is required for signing a package".into());
    }
    let options = terminal::load_options(global.helm()?);
    let keyring = args.sign.then(|| args.keyring.read(options.helm)).transpose()?;
    let signer = keyring.as_ref().map(|keyring| keyring.signer(&args.key)).transpose()?;
    let passphrase = signer.as_ref().map(|signer| args.passphrase(signer)).transpose()?;
    for folder in &args.charts {
        let chart = args.load(folder, &options, global)?;
        let bytes =
            archive::pack(&chart, options.helm, source_date()?).map_err(|error| error.context("failed to save"))?;
        let mut target = PathBuf::from(native::join(&args.destination, &archive::file_name(&chart.metadata)));
        if args.destination == "." {
            target = absolute(&target)?;
        }
        let mut staged = Staged::default();
        staged.add(&target, &bytes)?;
        if let Some((signer, passphrase)) = signer.as_ref().zip(passphrase.as_ref()) {
            staged.add(&target.with_added_extension("prov"), &signer.sign(&chart.metadata, &bytes, passphrase)?)?;
        }
        staged.commit()?;
        output::print_line(format_args!("Successfully packaged chart and saved it to: {}", target.display()))?;
    }
    Ok(())
}

fn absolute(relative: &Path) -> Result<PathBuf, Error> {
    native::absolute(relative).map_err(|error| Error::io("getwd", relative, &error))
}

impl Args {
    fn load(&self, folder: &Path, options: &LoadOptions, global: &Global) -> Result<Chart, Failure> {
        if !folder.metadata().map_err(|error| Error::io("stat", folder, &error))?.is_dir() {
            return Err(
                format!("{} is not a directory; only a chart's folder can be packaged", folder.display()).into()
            );
        }
        if self.dependency_update {
            let client = terminal::client_with(global.places.settings(options.clone())?, Steps::Dropped);
            client.update_dependencies(&absolute(folder)?, &self.access.for_dependencies(self.pass_credentials_all))?;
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

    fn passphrase(&self, signer: &Signer) -> Result<String, Failure> {
        match (signer.locked_name(), &self.passphrase_file) {
            (None, _) => Ok(String::new()),
            (_, Some(file)) => Ok(input::read(file)?.to_str().lines().next().unwrap_or_default().to_owned()),
            (Some(name), None) => terminal::ask(&format!("Password for key {name:?} >  "), true),
        }
    }
}
