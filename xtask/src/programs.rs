//! Finds the repository, and the programs that the tasks run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rutter_chart::HelmVersion;

/// The releases of Helm that conda-forge has built, of those that rutter follows.
const PACKAGED_HELMS: &[&str] = &[
    "3.16.4", "3.17.1", "3.17.3", "3.18.5", "3.19.0", "4.0.0", "4.0.1", "4.0.2", "4.0.4", "4.0.5", "4.1.0", "4.1.1",
    "4.1.3", "4.2.0",
];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is a folder of the repository")
}

/// The Cargo that runs this task, in the repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(repository());
    cargo
}

/// Runs a program that must succeed, and lets it print.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// What a program prints. It must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Makes a folder, or empties the one that is there.
pub fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(std::fs::create_dir_all(folder)?)
}

/// A release of Helm, installed on first use: conda-forge's build, or else one made with `go install`.
pub fn helm(release: &str) -> Result<PathBuf> {
    let folder = format!("helm-{release}");
    if PACKAGED_HELMS.contains(&release) {
        return installed(&folder, &[&format!("kubernetes-helm={release}")], "helm");
    }
    let bin = cache()?.join(folder).join("bin");
    if !bin.join("helm").exists() {
        let known = HelmVersion::ALL.iter().find(|known| known.version == release);
        build_helm(known.with_context(|| format!("add Helm {release} to rutter's list of releases first"))?, &bin)?;
    }
    Ok(bin.join("helm"))
}

/// Stamps the program as Helm's own builds are. Without that, Helm 3 would take Kubernetes to be 1.20.
fn build_helm(release: &HelmVersion, bin: &Path) -> Result<()> {
    let (major, _) = release.version.split_once('.').context("a version has a dot")?;
    let module = format!("helm.sh/helm/v{major}");
    let mut stamps = vec![
        format!("internal/version.version=v{}", release.version),
        format!("internal/version.gitCommit={}", release.git_commit),
        "internal/version.gitTreeState=clean".to_owned(),
    ];
    if major == "3" {
        let minor = client_go_minor(&format!("{module}@v{}", release.version))?;
        for package in ["pkg/lint/rules", "pkg/chartutil"] {
            stamps.push(format!("{package}.k8sVersionMajor=1"));
            stamps.push(format!("{package}.k8sVersionMinor={minor}"));
        }
    }
    let flags: String = stamps.iter().map(|stamp| format!(" -X {module}/{stamp}")).collect();
    let status = go()
        .args(["install", "-trimpath", "-ldflags", &format!("-s -w{flags}")])
        .arg(format!("{module}/cmd/helm@v{}", release.version))
        .env("GOBIN", std::path::absolute(bin)?)
        .env("CGO_ENABLED", "0")
        .status()
        .context(NEEDS_GO)?;
    ensure!(status.success(), "could not build Helm {}", release.version);
    Ok(())
}

/// Read from Helm's `go.mod`, not from rutter's table, which the program is there to check.
fn client_go_minor(module: &str) -> Result<String> {
    let download = go().args(["mod", "download", "-json", module]).output().context(NEEDS_GO)?;
    let about: serde_json::Value = serde_json::from_slice(&download.stdout)?;
    let go_mod = about["GoMod"].as_str().with_context(|| format!("could not download {module}: {}", about["Error"]))?;
    let go_mod = std::fs::read_to_string(go_mod)?;
    let (_, version) = go_mod.split_once("k8s.io/client-go v0.").context("Helm's go.mod has no client-go")?;
    Ok(version.chars().take_while(char::is_ascii_digit).collect())
}

const NEEDS_GO: &str = "Go is needed to build the releases of Helm that conda-forge lacks";

/// Go, outside any module.
fn go() -> Command {
    let mut go = Command::new("go");
    go.current_dir("/");
    go
}

/// The folder of installed programs, which the conformance judge shares.
fn cache() -> Result<PathBuf> {
    match env::var_os("JUDGE_CACHE") {
        Some(folder) => Ok(folder.into()),
        None => Ok(env::home_dir().context("no home folder")?.join(".cache/rutter-judge")),
    }
}

/// The program of a crate, given as `NAME@VERSION`, which is built into a folder of the cache on first use.
pub fn built_with_cargo(package: &str, flags: &[&str]) -> Result<PathBuf> {
    let (name, _) = package.split_once('@').context("a crate needs its version")?;
    let root = std::path::absolute(cache()?.join(package))?;
    let location = root.join("bin").join(name).with_extension(env::consts::EXE_EXTENSION);
    if !location.exists() {
        let mut install = cargo();
        install.args(["install", "--locked", "--quiet", package]).args(flags).arg("--root").arg(root);
        // It runs once, so a full optimisation would take longer than it saves.
        run(install.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1").env("CARGO_PROFILE_RELEASE_LTO", "off"))?;
    }
    Ok(location)
}

/// A program of some conda-forge packages, which are installed in a folder of the cache on first use.
pub fn installed(folder: &str, packages: &[&str], program: &str) -> Result<PathBuf> {
    let prefix = cache()?.join(folder);
    let location = prefix.join("bin").join(program);
    if !location.exists() {
        let mut install = Command::new("micromamba");
        install.args(["create", "-qy", "-c", "conda-forge"]).args(packages).arg("-p").arg(&prefix);
        let status = install.status().with_context(|| format!("micromamba is needed to install {program}"))?;
        ensure!(status.success(), "could not install {}", packages.join(" and "));
    }
    Ok(location)
}
