//! The workspace's way to the user: warnings, progress, and questions for passwords.

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use rutter_chart::{HelmVersion, RegistryLines};
use rutter_error::describe_io;
use rutter_repo::{Client, Reporter, Settings};
use rutter_value::Text;
use rutter_workspace::{Error, Host, ProgramSearch};

use super::output::{self, note};
use super::{Failure, environment};

/// A quicker download shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);
/// A log has no bar, but a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// Where the lines go that Helm prints on standard output.
#[derive(Clone, Copy)]
pub enum Steps {
    Printed,
    /// As `Printed`, though a chart follows there, as in `template` and `show`.
    BeforeChart,
    /// Standard output is for something else.
    Noted,
    Dropped,
}

pub struct Terminal {
    steps: Steps,
    stdin: OnceLock<Result<Text, rutter_error::Error>>,
    /// Counts the renders of an exploration. It is drawn only on a terminal.
    spinner: OnceLock<ProgressBar>,
}

/// Tells of the work of one client.
struct Progress {
    steps: Steps,
    registry_lines: RegistryLines,
    bars: MultiProgress,
}

impl Terminal {
    pub fn new(steps: Steps) -> Terminal {
        Terminal { steps, stdin: OnceLock::new(), spinner: OnceLock::new() }
    }

    pub fn clear_progress(&self) {
        self.spinner.get().iter().for_each(|spinner| spinner.finish_and_clear());
    }
}

impl Host for Terminal {
    fn warn(&self, warning: &str) {
        output::warn(warning);
    }

    fn note(&self, line: &str) {
        note(line);
    }

    fn report_failure(&self, error: &Error) {
        Failure::from(error.clone()).report();
    }

    fn network(&self) -> Result<Settings, Error> {
        Ok(environment::network()?)
    }

    fn client(&self, settings: Settings) -> Client {
        super::name_service::use_built_in_sources();
        let registry_lines = settings.load.helm.registry_lines;
        Client::new(settings, Progress { steps: self.steps, registry_lines, bars: MultiProgress::new() })
    }

    fn stdin(&self) -> Result<Text, rutter_error::Error> {
        self.stdin.get_or_init(|| rutter_files::read_stream("-".as_ref(), io::stdin())).clone()
    }

    fn default_keyring(&self, helm: &HelmVersion) -> PathBuf {
        environment::default_keyring(helm)
    }

    fn program_search(&self) -> ProgramSearch {
        let (program_folders, plugin_folders) = (environment::program_folders(), environment::plugin_folders());
        ProgramSearch { program_folders, plugin_folders, own_program: environment::own_program() }
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn explored(&self) {
        let spinner = self.spinner.get_or_init(ProgressBar::new_spinner);
        spinner.inc(1);
        spinner.set_message(format!("Exploring: {} renders", spinner.position()));
    }

    /// Keeps the memory of a run near that of its largest render, at some cost in speed.
    fn expect_many_renders(&self) {
        #[cfg(target_os = "linux")]
        rutter_alloc::stop_growing();
    }
}

impl Progress {
    fn print(&self, line: &str) {
        // The work matters more than its report.
        let _ = self.bars.suspend(|| output::print_line(line));
    }
}

impl Reporter for Progress {
    fn step(&self, line: &str) {
        match self.steps {
            Steps::Printed | Steps::BeforeChart => self.print(line),
            Steps::Noted => self.note(line),
            Steps::Dropped => {}
        }
    }

    fn note(&self, line: &str) {
        self.bars.suspend(|| note(line));
    }

    fn registry(&self, line: &str) {
        match (self.registry_lines, self.steps) {
            (RegistryLines::Stderr, _)
            | (_, Steps::Noted)
            | (RegistryLines::StdoutUnlessPrinting, Steps::BeforeChart) => self.note(line),
            _ => self.print(line),
        }
    }

    fn download(&self, name: &str, size: Option<u64>) -> Box<dyn FnMut(u64)> {
        let name = name.escape_debug().to_string();
        let bars = self.bars.clone();
        let mut since = Instant::now();
        let mut bar = None;
        let total = size.map(|size| format!(" of {}", HumanBytes(size))).unwrap_or_default();
        Box::new(move |done| {
            let line = || format!("Downloading {name}: {}{total}", HumanBytes(done));
            if !bars.is_hidden() && since.elapsed() > BAR_DELAY {
                let bar = bar.get_or_insert_with(|| bars.add(new_bar(size)));
                bar.set_message(line());
                bar.set_position(done);
            } else if since.elapsed() > LOG_INTERVAL {
                note(&line());
                since = Instant::now();
            }
        })
    }
}

fn new_bar(size: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(if size.is_some() { "{bar:30} {msg}" } else { "{spinner} {msg}" });
    let bar = ProgressBar::new(size.unwrap_or_default()).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// All of standard input, less a final line break.
pub fn password_from_stdin() -> Result<String, Failure> {
    let text = io::read_to_string(io::stdin().take(1 << 20)).map_err(unreadable)?;
    Ok(without_line_break(&text))
}

pub fn ask(question: &str, is_secret: bool) -> Result<String, Failure> {
    let _ = write!(io::stderr(), "{question}");
    if is_secret && io::stdin().is_terminal() {
        return console::Term::stderr().read_secure_line().map_err(unreadable);
    }
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(unreadable)?;
    Ok(without_line_break(&line))
}

fn without_line_break(text: &str) -> String {
    let text = text.strip_suffix('\n').unwrap_or(text);
    text.strip_suffix('\r').unwrap_or(text).to_owned()
}

fn unreadable(error: io::Error) -> Failure {
    format!("read /dev/stdin: {}", describe_io(&error)).into()
}
