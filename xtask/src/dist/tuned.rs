//! Builds the tuned binary: once to count what runs, and again with those counts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::platform::Platform;
use crate::programs::{self, repository};
use crate::workload::{COMMANDS, Workload};

/// The tools must read the compiler's profile format, so this is the LLVM version that `rustc -vV` names.
const LLVM_TOOLS: &str = "llvm-tools=22.1.2";

pub fn build(platform: &Platform) -> Result<PathBuf> {
    let folder = repository().join("target/dist");
    let (counts, tuned) = (folder.join("counts"), folder.join("tuned"));
    let profile = folder.join("counts.profdata");
    let profdata = profdata()?;

    eprintln!("Building a binary that counts what runs.");
    let counting = compile(platform, &folder.join("counting"), "-Cprofile-generate")?;
    eprintln!("Running it on the project's charts.");
    programs::empty_folder(&counts)?;
    train(&counting, &counts)?;
    programs::run(Command::new(profdata).arg("merge").arg(&counts).arg("-o").arg(&profile))?;

    eprintln!("Building the tuned binary.");
    compile(platform, &tuned, &format!("-Cprofile-use={}", profile.display()))
}

/// Runs the workload with a binary that writes its counts into the folder `counts`.
fn train(binary: &Path, counts: &Path) -> Result<()> {
    let rutter = || {
        let mut rutter = Command::new(binary);
        rutter.env("LLVM_PROFILE_FILE", counts.join("%m.profraw"));
        rutter
    };
    let workload = Workload::write(rutter)?;
    COMMANDS.iter().try_for_each(|(times, line)| (0..*times).try_for_each(|_| workload.run(rutter(), line)))
}

/// `profiling` is a flag for every crate.
fn compile(platform: &Platform, folder: &Path, profiling: &str) -> Result<PathBuf> {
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
    cargo.args(["build", "--release", "--locked", "--quiet", "--bin=rutter", "--target", platform.triple]);
    cargo.arg("--target-dir").arg(folder);
    programs::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    Ok(folder.join(platform.triple).join("release").join(platform.program()))
}

/// Where rustup puts the component `llvm-tools`.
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
