//! Builds the tuned binary: once to count what runs, and again with those counts. On Linux it is then linked in order.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::order;
use super::platform::Platform;
use super::training::Training;
use crate::programs::{self, repository};

/// Its format of profiles must be the compiler's: `rustc -vV` names that LLVM.
const LLVM_TOOLS: &str = "llvm-tools=22.1.2";

pub fn build(platform: &Platform) -> Result<PathBuf> {
    let folder = repository().join("target/dist");
    let (counts, tuned) = (folder.join("counts"), folder.join("tuned"));
    let (profile, symbols) = (folder.join("counts.profdata"), folder.join("order.txt"));
    let profdata = profdata()?;
    let valgrind = platform.is_linux().then(order::valgrind).transpose()?;

    eprintln!("Building a binary that counts what runs.");
    let counting = compile(platform, &folder.join("counting"), "-Cprofile-generate", &[])?;
    eprintln!("Running it on the project's charts.");
    programs::empty_folder(&counts)?;
    let training = Training::count(&counting, &counts)?;
    programs::run(Command::new(profdata).arg("merge").arg(&counts).arg("-o").arg(&profile))?;

    let profile_use = format!("-Cprofile-use={}", profile.display());
    let mut ordering = Vec::new();
    if let Some(valgrind) = valgrind {
        ordering = ordering_flags(&symbols)?;
        if !ordering.is_empty() {
            eprintln!("Building a tuned binary with symbols, to see which functions a short run needs.");
            let with_symbols = compile(platform, &tuned, &profile_use, &["-Cstrip=none".to_owned()])?;
            order::write(&valgrind, &with_symbols, &training, &symbols)?;
        }
    }
    eprintln!("Building the tuned binary.");
    compile(platform, &tuned, &profile_use, &ordering)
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

/// Has the linker put the symbols that a file lists first, and in that order.
fn ordering_flags(symbols: &Path) -> Result<Vec<String>> {
    let linker_folder = compiler_tools()?.join("gcc-ld");
    if !linker_folder.exists() {
        eprintln!("Warning: this Rust has no LLD, so the functions stay unordered, which costs memory and time.");
        return Ok(Vec::new());
    }
    let arguments = [
        format!("-B{}", linker_folder.display()),
        "-fuse-ld=lld".to_owned(),
        "-Xlinker".to_owned(),
        format!("--symbol-ordering-file={}", symbols.display()),
        // Valgrind also names code that has no symbol.
        "-Wl,--no-warn-symbol-ordering".to_owned(),
    ];
    Ok(arguments.map(|argument| format!("-Clink-arg={argument}")).into())
}
