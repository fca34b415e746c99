//! The platforms of a release, and the names of its files on each. `action.yml` and docs/install.md use these names too.

use std::process::Command;

use anyhow::{Context, Result};

use super::VERSION;
use crate::programs;

#[derive(Clone, Copy)]
pub struct Platform {
    pub triple: &'static str,
    /// The operating system, as Go, Helm and OCI name it.
    pub os: &'static str,
    pub architecture: &'static str,
    /// A static binary runs whatever the C library is, so a wheel for Linux has two.
    pub wheel_tags: &'static [&'static str],
}

const fn platform(
    triple: &'static str,
    os: &'static str,
    architecture: &'static str,
    wheel_tags: &'static [&'static str],
) -> Platform {
    Platform { triple, os, architecture, wheel_tags }
}

/// The versions of macOS are the oldest that Rust builds for.
const PLATFORMS: [Platform; 5] = [
    platform("x86_64-unknown-linux-gnu", "linux", "amd64", &["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"]),
    platform("aarch64-unknown-linux-gnu", "linux", "arm64", &["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"]),
    platform("x86_64-apple-darwin", "darwin", "amd64", &["macosx_10_12_x86_64"]),
    platform("aarch64-apple-darwin", "darwin", "arm64", &["macosx_11_0_arm64"]),
    platform("x86_64-pc-windows-msvc", "windows", "amd64", &["win_amd64"]),
];

impl Platform {
    /// The profile comes from running the binary, so it is built only for the machine at hand.
    pub fn host() -> Result<Platform> {
        let host = programs::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
        let known = PLATFORMS.into_iter().find(|platform| platform.triple == host.trim());
        known.with_context(|| format!("there is no release for {}; use `cargo install`", host.trim()))
    }

    pub fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    pub fn is_windows(&self) -> bool {
        self.os == "windows"
    }

    pub fn program(&self) -> String {
        format!("rutter{}", if self.is_windows() { ".exe" } else { "" })
    }

    pub fn stem(&self) -> String {
        format!("rutter-{VERSION}-{}-{}", self.os, self.architecture)
    }

    pub fn file_name(&self, ending: &str) -> String {
        format!("{}.{ending}", self.stem())
    }

    pub fn archive_name(&self) -> String {
        self.file_name(if self.is_windows() { "zip" } else { "tar.gz" })
    }

    pub fn plugin_name(&self) -> String {
        self.file_name("helm-plugin.tgz")
    }

    pub fn image_name(&self) -> String {
        self.file_name("oci.tar")
    }

    pub fn wheel_name(&self) -> String {
        format!("rutter_cli-{}-py3-none-{}.whl", super::wheel::python_version(VERSION), self.wheel_tags.join("."))
    }
}
