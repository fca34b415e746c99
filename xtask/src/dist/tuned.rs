//! Builds the tuned binary: once to count what runs, and again with those counts. On Linux it is then linked in order.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::order::{self, Order};
use super::platform::Platform;
use super::training::Training;
use crate::programs::{self, repository};

/// Its format of profiles must be the compiler's: `rustc -vV` names that LLVM.
const LLVM_TOOLS: &str = "llvm-tools=22.1.2";

pub fn build(platform: &Platform) -> Result<PathBuf> {
    let folder = repository().join("target/dist");
    let (counts, tuned) = (folder.join("counts"), folder.join("tuned"));
    let [profile, map, script] = ["counts.profdata", "link.map", "order.ld"].map(|name| folder.join(name));
    let profdata = profdata()?;
    let ordering_tools = if platform.is_linux() { ordering_tools()? } else { None };

    eprintln!("Building a binary that counts what runs.");
    let counting = compile(platform, &folder.join("counting"), "-Cprofile-generate", &[])?;
    eprintln!("Running it on the project's charts.");
    programs::empty_folder(&counts)?;
    let training = Training::count(&counting, &counts)?;
    programs::run(Command::new(profdata).arg("merge").arg(&counts).arg("-o").arg(&profile))?;

    let profile_use = format!("-Cprofile-use={}", profile.display());
    let Some((valgrind, lld)) = ordering_tools else {
        eprintln!("Building the tuned binary.");
        return compile(platform, &tuned, &profile_use, &[]);
    };
    eprintln!("Building a tuned binary, to see what short runs touch.");
    let mut flags = ordering_flags(platform, &lld, &map);
    let order = Order::trace(&valgrind, &compile(platform, &tuned, &profile_use, &flags)?, &map, &training)?;
    fs::write(&script, order.script())?;

    eprintln!("Building the tuned binary in that order.");
    flags.extend(["-Clink-arg=-T".to_owned(), format!("-Clink-arg={}", script.display())]);
    let binary = compile(platform, &tuned, &profile_use, &flags)?;
    order.check_applied(&map)?;
    Ok(binary)
}

/// `profiling` is a flag for every crate, and `last_flags` are for the binary alone.
fn compile(platform: &Platform, folder: &Path, profiling: &str, last_flags: &[String]) -> Result<PathBuf> {
    let linking: &[&str] = match platform.os {
        "linux" => &[
            // Loading libraries and relocating would take a third of a short run.
            "-Ctarget-feature=+crt-static",
            "-Crelocation-model=static",
            // A static binary cannot look that system call up, and would need /dev/urandom in its place.
            r#"--cfg=getrandom_backend="linux_getrandom""#,
        ],
        "windows" => &["-Ctarget-feature=+crt-static"],
        _ => &[],
    };
    let flags: Vec<&str> = linking.iter().copied().chain([profiling]).collect();
    let mut cargo = programs::cargo();
    // With a target named, the flags do not reach procedural macros, which cannot be static.
    cargo.args(["rustc", "--release", "--locked", "--quiet", "--bin=rutter", "--target", platform.triple]);
    cargo.arg("--target-dir").arg(folder).arg("--").args(last_flags);
    programs::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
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

/// Valgrind, and the folder of LLD.
fn ordering_tools() -> Result<Option<(PathBuf, PathBuf)>> {
    let lld = compiler_tools()?.join("gcc-ld");
    if !lld.exists() {
        eprintln!("Warning: this Rust has no LLD, so the functions stay unordered, which costs memory and time.");
        return Ok(None);
    }
    Ok(Some((order::valgrind()?, lld)))
}

fn ordering_flags(platform: &Platform, lld: &Path, map: &Path) -> Vec<String> {
    let linking =
        [format!("-B{}", lld.display()), "-fuse-ld=lld".into(), "-Xlinker".into(), format!("--Map={}", map.display())];
    let mut flags: Vec<_> = linking.iter().map(|argument| format!("-Clink-arg={argument}")).collect();
    // The blocks of a function that never ran get a section of their own. It has not been tried on other processors.
    if platform.architecture == "amd64" {
        let splitting = ["-enable-split-machine-functions", "-mfs-psi-cutoff=0", "-mfs-count-threshold=1"];
        flags.extend(splitting.map(|argument| format!("-Cllvm-args={argument}")));
    }
    flags
}
