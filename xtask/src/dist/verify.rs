//! Installs each artefact in `dist/` outside the checkout, as a user would, and runs it there. For Linux.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::platform::Platform;
use super::{CHECKSUMS, VERSION, image};
use crate::programs::{self, output, repository, run as run_command};

/// A system's own programs, which have no Rust among them.
const SYSTEM_PATH: &str = "/usr/bin:/bin";
const ZONE_TEMPLATE: &str = r#"zone: {{ dateInZone "MST" 0 "Asia/Tokyo" }}"#;

#[derive(clap::Args)]
pub struct Args {
    /// The chart to render with each
    #[arg(default_value = "charts/shop")]
    chart: PathBuf,
    /// The releases of Helm to install the plugin in
    #[arg(long, value_name = "X.Y.Z", value_delimiter = ',', default_value = "3.16.4,3.19.0,4.2.0")]
    helm: Vec<String>,
}

struct Trial {
    platform: Platform,
    scratch: tempfile::TempDir,
    chart: PathBuf,
    /// What the real Helm prints for the chart.
    expected: String,
}

pub fn run(args: &Args) -> Result<()> {
    let platform = Platform::host()?;
    ensure!(platform.is_linux(), "the artefacts are verified only on Linux");
    run_command(Command::new("sha256sum").args(["--check", "--quiet", CHECKSUMS]).current_dir(super::folder()))?;
    let mut trial = Trial {
        platform,
        scratch: tempfile::tempdir()?,
        chart: std::path::absolute(&args.chart)?,
        expected: String::new(),
    };
    trial.expected = output(trial.command(programs::helm("4.2.0")?).args(["template", "r"]).arg(&trial.chart))?;
    trial.archive().context("the archive")?;
    trial.action().context("the action's installer")?;
    trial.wheel().context("the wheel")?;
    trial.image().context("the image")?;
    args.helm.iter().try_for_each(|helm| trial.plugin(helm).with_context(|| format!("the plugin in Helm {helm}")))?;
    println!(
        "The archive, the wheel, the image and the plugin (in Helm {}) render as Helm does.",
        args.helm.join(", ")
    );
    Ok(())
}

impl Trial {
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.scratch).env_clear().env("HOME", self.scratch.path()).env("PATH", SYSTEM_PATH);
        command
    }

    fn new_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.scratch.path().join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn unpack(&self, archive: &Path, folder: &Path) -> Result<()> {
        run_command(self.command("tar").arg("-xf").arg(archive).arg("-C").arg(folder))
    }

    fn expect_helms_bytes(&self, template: &mut Command) -> Result<()> {
        ensure!(output(template)? == self.expected, "{template:?} does not print what Helm does");
        Ok(())
    }

    /// Renders the chart and a time zone with only a folder to see, and returns the name that the zone got.
    fn render_within(&self, root: &Path, program: &str) -> Result<String> {
        run_command(self.command("cp").arg("-RL").arg(&self.chart).arg(root.join("chart")))?;
        fs::create_dir_all(root.join("zone/templates"))?;
        fs::write(root.join("zone/Chart.yaml"), "apiVersion: v2\nname: zone\nversion: 1.0.0\n")?;
        fs::write(root.join("zone/templates/zone.yaml"), ZONE_TEMPLATE)?;
        let template = |chart: &str| {
            let mut command = self.command("unshare");
            command.arg("--map-root-user").arg("--root").arg(root).args([program, "template", "r", chart]).env_clear();
            command
        };
        self.expect_helms_bytes(&mut template("/chart"))?;
        Ok(output(&mut template("/zone"))?.split_whitespace().last().unwrap_or_default().to_owned())
    }

    fn archive(&self) -> Result<()> {
        let root = self.new_folder("empty-root")?;
        self.unpack(&super::folder().join(self.platform.archive_name()), &root)?;
        let stem = self.platform.stem();
        for file in ["completions/rutter.bash", "man/man1/rutter.1", "man/man1/rutter-repo-add.1", "THIRD-PARTY.txt"] {
            ensure!(root.join(&stem).join(file).is_file(), "{file} is missing");
        }
        let zone = self.render_within(&root, &format!("/{stem}/rutter"))?;
        ensure!(zone == "UTC", "without a database of zones Helm gives UTC, not {zone}");
        Ok(())
    }

    fn action(&self) -> Result<()> {
        let folder = self.new_folder("action")?;
        let install = |files: &Path| {
            let mut install = self.command(repository().join("action/install"));
            output(install.arg(format!("file://{}", files.display())).arg(VERSION).arg(&folder))
        };
        let (altered, name) = (self.new_folder("altered")?, self.platform.archive_name());
        fs::copy(super::folder().join(CHECKSUMS), altered.join(CHECKSUMS))?;
        fs::write(altered.join(&name), [fs::read(super::folder().join(&name))?, vec![0]].concat())?;
        let is_refused = install(&altered).is_err_and(|error| error.to_string().contains("does not have the sum"));
        ensure!(is_refused && !folder.join("rutter").exists(), "it takes an archive with a wrong sum");
        install(&super::folder())?;
        self.expect_helms_bytes(self.command(folder.join("rutter")).args(["template", "r"]).arg(&self.chart))
    }

    fn wheel(&self) -> Result<()> {
        let environment = self.new_folder("python")?;
        run_command(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        let mut pip = self.command(environment.join("bin/pip"));
        pip.args(["install", "--quiet", "--no-index", "--disable-pip-version-check"]);
        run_command(pip.arg(super::folder().join(self.platform.wheel_name())))?;
        let program = environment.join("bin/rutter");
        ensure!(fs::read(&program)?.starts_with(b"\x7fELF"), "the command is a script");
        self.expect_helms_bytes(self.command(program).args(["template", "r"]).arg(&self.chart))
    }

    fn image(&self) -> Result<()> {
        let crane = programs::installed("crane", &["crane"], "crane")?;
        let archive = super::folder().join(self.platform.image_name());
        output(self.command(&crane).args(["validate", "--tarball"]).arg(&archive))?;
        let layout = self.new_folder("layout")?;
        self.unpack(&archive, &layout)?;
        let read = |file: PathBuf| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(file)?)?);
        let blob =
            |of: &Value| read(layout.join("blobs").join(of["digest"].as_str().unwrap_or_default().replace(':', "/")));
        let config = blob(&blob(&read(layout.join("index.json"))?["manifests"][0])?["config"])?;
        let user = config["config"]["User"].as_str().unwrap_or_default();
        ensure!(user.starts_with(|digit| ('1'..='9').contains(&digit)), "it runs as root");
        let (flat, root) = (self.scratch.path().join("root.tar"), self.new_folder("image-root")?);
        run_command(self.command(&crane).args(["export", "-"]).arg(&flat).stdin(fs::File::open(&archive)?))?;
        self.unpack(&flat, &root)?;
        let entry_point = config["config"]["Entrypoint"][0].as_str().context("it has no entry point")?;
        let zone = self.render_within(&root, entry_point)?;
        ensure!(zone == "JST", "{} gives {zone} for Tokyo", image::ZONES);
        Ok(())
    }

    fn plugin(&self, release: &str) -> Result<()> {
        let home = self.new_folder(&format!("helm-{release}"))?;
        let program = programs::helm(release)?;
        let helm = || {
            let mut helm = self.command(&program);
            helm.env("HOME", &home);
            helm
        };
        self.unpack(&super::folder().join(self.platform.plugin_name()), &home)?;
        output(helm().args(["plugin", "install"]).arg(home.join("rutter")))?;
        output(helm().args(["rutter", "check"]).arg(repository().join("charts/web")))?;
        let render = |command: &[&str]| output(helm().args(command).arg("r").arg(&self.chart));
        ensure!(render(&["rutter", "template"])? == render(&["template"])?, "it does not print what that Helm does");
        Ok(())
    }
}
