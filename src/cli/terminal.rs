//! Talks to the user while charts are fetched: progress, and questions for passwords.

use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use rutter_chart::{HelmVersion, LoadOptions, RegistryLines, describe_io};
use rutter_repo::{Client, Reporter, Settings};

use super::flags::{Global, LimitFlags};
use super::{Failure, output};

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

struct Terminal {
    steps: Steps,
    registry_lines: RegistryLines,
    bars: MultiProgress,
}

pub fn client_with(settings: Settings, steps: Steps) -> Client {
    super::name_service::use_built_in_sources();
    let registry_lines = settings.load.helm.registry_lines;
    Client::new(settings, Terminal { steps, registry_lines, bars: MultiProgress::new() })
}

/// A client for a command that has no flags for limits.
pub fn client(global: &Global, helm: &'static HelmVersion) -> Result<Client, Failure> {
    Ok(client_with(global.places.settings(load_options(helm))?, Steps::Printed))
}

pub fn load_options(helm: &'static HelmVersion) -> LoadOptions {
    LimitFlags::default().load_options(helm)
}

impl Terminal {
    fn print(&self, line: &str) {
        // The work matters more than its report.
        let _ = self.bars.suspend(|| output::print_line(line));
    }
}

impl Reporter for Terminal {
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

pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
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
