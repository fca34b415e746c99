//! Builds the tuned binary: once to count what runs, and again with those counts.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::platform::Platform;
use super::training::{self, Stage};
use crate::programs::{self, repository};

/// Its format of profiles must be the compiler's: `rustc -vV` names that LLVM.
const LLVM_TOOLS: &str = "llvm-tools=22.1.2";

pub fn build(platform: &Platform) -> Result<PathBuf> {
    let folder = repository().join("target/dist");
    let counts = folder.join("counts");
    let profdata = profdata()?;
    eprintln!("Building a binary that counts what runs.");
    let counting = compile(platform, &folder.join("counting"), &["-Cprofile-generate".to_owned()])?;
    eprintln!("Running it on the project's charts.");
    programs::empty_folder(&counts)?;
    training::run(&counting, &counts)?;
    let profile = counts.join("all.profdata");
    merge(&profdata, &Stage::ALL.map(|stage| stage.folder(&counts)), &profile)?;
    let mut flags = vec![format!("-Cprofile-use={}", profile.display())];
    if platform.is_linux() {
        flags.extend(ordering_flags(&profdata, &counts)?);
    }
    eprintln!("Building the tuned binary.");
    compile(platform, &folder.join("tuned"), &flags)
}

fn compile(platform: &Platform, folder: &Path, flags: &[String]) -> Result<PathBuf> {
    let linking: &[&str] = match platform.os {
        // Loading libraries and relocating would take a third of a short run.
        "linux" => &["-Ctarget-feature=+crt-static", "-Crelocation-model=static"],
        "windows" => &["-Ctarget-feature=+crt-static"],
        _ => &[],
    };
    let flags: Vec<&str> = linking.iter().copied().chain(flags.iter().map(String::as_str)).collect();
    let mut cargo = programs::cargo();
    // With a target named, the flags do not reach procedural macros, which cannot be static.
    cargo.args(["build", "--release", "--locked", "--quiet", "--bin=rutter", "--target", platform.triple]);
    programs::run(cargo.arg("--target-dir").arg(folder).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    Ok(folder.join(platform.triple).join("release").join(platform.program()))
}

/// Where rustup puts the compiler's own LLD, and the component `llvm-tools`.
fn compiler_tools() -> Result<PathBuf> {
    let libraries = programs::output(Command::new("rustc").args(["--print", "target-libdir"]))?;
    Ok(Path::new(libraries.trim()).with_file_name("bin"))
}

fn profdata() -> Result<PathBuf> {
    let own = compiler_tools()?.join(format!("llvm-profdata{}", std::env::consts::EXE_SUFFIX));
    if own.exists() {
        return Ok(own);
    }
    programs::installed(&LLVM_TOOLS.replace('=', "-"), &[LLVM_TOOLS], "llvm-profdata")
        .context("llvm-profdata is needed: run `rustup component add llvm-tools`")
}

fn merge(profdata: &Path, folders: &[PathBuf], profile: &Path) -> Result<()> {
    programs::run(Command::new(profdata).arg("merge").args(folders).arg("-o").arg(profile))
}

/// Puts the functions of each stage of the training side by side, so that a short run maps few pages of the binary.
fn ordering_flags(profdata: &Path, counts: &Path) -> Result<Vec<String>> {
    let linker_folder = compiler_tools()?.join("gcc-ld");
    if !linker_folder.exists() {
        eprintln!("Warning: this Rust has no LLD, so the functions stay unordered, which costs memory and time.");
        return Ok(Vec::new());
    }
    let mut seen = HashSet::new();
    let mut order = String::new();
    for stage in Stage::ALL {
        let profile = stage.folder(counts).with_extension("profdata");
        merge(profdata, &[stage.folder(counts)], &profile)?;
        for line in programs::output(Command::new(profdata).args(["show", "--covered"]).arg(profile))?.lines() {
            // A private function has its file's name in front.
            let symbol = line.rsplit(';').next().unwrap_or(line);
            if seen.insert(symbol.to_owned()) {
                order += &format!("{symbol}\n");
            }
        }
    }
    let file = counts.join("order.txt");
    fs::write(&file, order)?;
    let arguments = [
        format!("-B{}", linker_folder.display()),
        "-fuse-ld=lld".to_owned(),
        "-Xlinker".to_owned(),
        format!("--symbol-ordering-file={}", file.display()),
        // Most of the functions have been inlined away.
        "-Wl,--no-warn-symbol-ordering".to_owned(),
    ];
    Ok(arguments.map(|argument| format!("-Clink-arg={argument}")).into())
}
