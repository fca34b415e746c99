//! Makes what users install, for the platform that it runs on: the tuned binary, and each artefact that holds it.

mod bundle;
mod image;
mod licences;
mod manual;
mod platform;
mod tuned;
pub mod verify;
mod vscode;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::programs::{self, repository};
use bundle::Bundle;
use platform::Platform;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Renders and checks Helm charts, byte for byte as Helm does, with no Go and no cluster";
const CHECKSUMS: &str = "SHA256SUMS";
const TRIAL: &str = "These files are a trial, and lack the crates' licences. Do not hand them out.\n";

#[derive(clap::Args)]
pub struct Args {
    /// Pack this binary, and build none
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Make files only for verify-dist: they lack the crates' licences, which spares building cargo-about
    #[arg(long, requires = "binary")]
    trial: bool,
}

/// What every artefact holds.
struct Contents {
    platform: Platform,
    binary: Vec<u8>,
    licence: Vec<u8>,
    /// The dependencies, with the texts of their licences.
    third_party: String,
}

fn folder() -> PathBuf {
    repository().join("dist")
}

pub fn run(args: &Args) -> Result<()> {
    let platform = Platform::host()?;
    let (dependencies, warning) = match args.trial {
        true => (licences::Dependencies::without_crates(&platform)?, TRIAL),
        false => (licences::Dependencies::find(&platform)?, ""),
    };
    let binary = match &args.binary {
        Some(binary) => std::path::absolute(binary)?,
        None => tuned::build(&platform)?,
    };
    let contents = Contents {
        binary: fs::read(&binary).with_context(|| format!("cannot read {}", binary.display()))?,
        licence: fs::read(repository().join("LICENSE"))?,
        third_party: warning.to_owned() + &dependencies.with_texts(),
        platform,
    };
    let platform = &contents.platform;
    let mut artefacts = vec![
        (platform.archive_name(), archive(&contents, &binary)?),
        (platform.wheel_name(), wheel::build(&contents)?),
        (platform.plugin_name(), helm_plugin(&contents)?),
        (platform.file_name("vscode.vsix"), vscode::build(&contents)?),
        (platform.file_name("licences.txt"), (warning.to_owned() + &dependencies.table()).into_bytes()),
    ];
    if platform.is_linux() {
        artefacts.push((platform.image_name(), image::build(&contents)?));
    }
    artefacts.sort();
    let sums: String = artefacts.iter().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect();
    artefacts.push((CHECKSUMS.to_owned(), sums.into_bytes()));
    write_folder(&artefacts)?;
    println!("{warning}The binary in them is {}.", binary.display());
    Ok(())
}

/// The folder appears whole, and holds nothing of an earlier run.
fn write_folder(files: &[(String, Vec<u8>)]) -> Result<()> {
    let staging = repository().join("target/dist/staging");
    programs::empty_folder(&staging)?;
    for (name, bytes) in files {
        fs::write(staging.join(name), bytes)?;
        println!("dist/{name}: {:.1} MB", bytes.len() as f64 / 1e6);
    }
    programs::empty_folder(&folder())?;
    fs::remove_dir(folder())?;
    Ok(fs::rename(staging, folder())?)
}

fn archive(contents: &Contents, binary: &Path) -> Result<Vec<u8>> {
    let mut bundle = Bundle::below(&contents.platform.stem());
    bundle.add_program(&contents.platform.program(), &contents.binary);
    contents.add_licences(&mut bundle, "");
    bundle.add("README.md", fs::read(repository().join("README.md"))?);
    for (shell, file) in
        [("bash", "rutter.bash"), ("zsh", "_rutter"), ("fish", "rutter.fish"), ("powershell", "_rutter.ps1")]
    {
        let script = programs::output(std::process::Command::new(binary).args(["completion", shell]))?;
        bundle.add(&format!("completions/{file}"), script);
    }
    for (name, page) in manual::pages(binary)? {
        bundle.add(&format!("man/man1/{name}.1"), page);
    }
    if contents.platform.is_windows() { bundle.zip() } else { bundle.tar_gz() }
}

/// The plugin has the older form of `plugin.yaml`, which Helm 3 and 4 both read.
fn helm_plugin(contents: &Contents) -> Result<Vec<u8>> {
    let platform = &contents.platform;
    let program = format!("bin/{}", platform.program());
    let description = format!(
        "name: rutter\nversion: {VERSION}\nusage: check, test and compare charts\ndescription: {SUMMARY}\n\
         platformCommand:\n  - os: {}\n    arch: {}\n    command: $HELM_PLUGIN_DIR/{program}\n",
        platform.os, platform.architecture
    );
    let mut bundle = Bundle::below("rutter");
    bundle.add("plugin.yaml", description);
    bundle.add_program(&program, &contents.binary);
    contents.add_licences(&mut bundle, "");
    bundle.tar_gz()
}

impl Contents {
    fn add_licences(&self, bundle: &mut Bundle, folder: &str) {
        bundle.add(&format!("{folder}LICENSE"), self.licence.clone());
        bundle.add(&format!("{folder}THIRD-PARTY.txt"), self.third_party.clone());
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
