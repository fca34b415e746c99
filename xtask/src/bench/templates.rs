//! Compares the output of `template` with Helm's, and measures its time and memory.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use super::{Bench, name, plot};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let args = bench.args;
    println!("{:40}{:>9}{:>9}{:>7}{:>10}{:>8}  output", "", "Helm ms", "rutter", "ratio", "Helm MiB", "rutter");
    let mut points = Vec::new();
    let mut differing = 0;
    for chart in &args.charts {
        // Before any output is held, which a child's peak would count.
        let [helm_peak, our_peak] =
            [bench.peak_mebibytes(&args.helm, chart)?, bench.peak_mebibytes(&bench.rutter, chart)?];
        let verdict = bench.compare(chart)?;
        differing += usize::from(verdict == Verdict::Differs);
        if matches!(verdict, Verdict::Differs | Verdict::BothFail) {
            println!("{:40}not timed: {}", name(chart), verdict.label());
            continue;
        }
        let (slow, fast) =
            bench.in_turns(&mut bench.template(&args.helm, chart), &mut bench.template(&bench.rutter, chart))?;
        let ratio = slow / fast;
        println!("{:40}{slow:9.1}{fast:9.1}{ratio:7.1}{helm_peak:>10}{our_peak:>8}  {}", name(chart), verdict.label());
        points.push((slow, fast));
    }
    ensure!(!points.is_empty(), "no chart could be timed");
    let mean = (points.iter().map(|(slow, fast)| (slow / fast).ln()).sum::<f64>() / points.len() as f64).exp();
    println!("geometric mean of {} charts: {mean:.1} times Helm's speed", points.len());
    if let Some(file) = &args.plot {
        std::fs::write(file, plot::svg(&points)?)?;
    }
    ensure!(differing == 0, "the output of {differing} charts differs from Helm's");
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Same,
    /// Two runs of Helm differ too, as with a random password, and rutter has every line that they agree on.
    SameButForRandomLines,
    Differs,
    BothFail,
}

impl Verdict {
    fn label(self) -> &'static str {
        match self {
            Verdict::Same => "same",
            Verdict::SameButForRandomLines => "same, but for the lines that vary in Helm",
            Verdict::Differs => "the output DIFFERS",
            Verdict::BothFail => "neither can render it",
        }
    }
}

impl Bench<'_> {
    fn template(&self, program: &Path, chart: &Path) -> Command {
        let mut command = self.command(program);
        command.args(["template", "bench"]).arg(chart).args(&self.args.flags);
        command
    }

    fn compare(&self, chart: &Path) -> Result<Verdict> {
        let (helm, again) =
            (self.template(&self.args.helm, chart).output()?, self.template(&self.args.helm, chart).output()?);
        let ours = self.template(&self.rutter, chart).output()?;
        Ok(match (helm.status.success(), ours.status.success()) {
            (false, false) => Verdict::BothFail,
            (true, true) if ours.stdout == helm.stdout => Verdict::Same,
            (true, true) if has_steady_lines(&ours.stdout, &helm.stdout, &again.stdout) => {
                Verdict::SameButForRandomLines
            }
            _ => Verdict::Differs,
        })
    }

    /// As a string, since a peak that is no higher than what a child starts with is only an upper bound.
    fn peak_mebibytes(&self, program: &Path, chart: &Path) -> Result<String> {
        let peak = peak_bytes(&mut self.template(program, chart))
            .with_context(|| format!("cannot run {}", program.display()))?;
        let inherited = if cfg!(unix) { peak_bytes(&mut Command::new("true"))? } else { 0 };
        Ok(format!("{}{:.1}", if peak <= inherited { "<" } else { "" }, peak as f64 / f64::from(1 << 20)))
    }
}

fn peak_bytes(command: &mut Command) -> Result<u64> {
    // A spawned child shares this process's memory at first, and so inherits its peak. A hook makes it a forked one.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: the hook does nothing.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || Ok(()));
    }
    Ok(command.stdout(Stdio::null()).spawn()?.wait4()?.rusage.maxrss)
}

/// Whether `ours` has as many lines as Helm's first run, and each of them that its second run has in the same place.
fn has_steady_lines(ours: &[u8], first: &[u8], second: &[u8]) -> bool {
    let [ours, first, second] = [ours, first, second].map(|text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>());
    ours.len() == first.len() && (0..ours.len()).all(|at| ours[at] == first[at] || second.get(at) != Some(&first[at]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_vary_in_helm_may_differ() {
        let (first, second) = (b"a\nrandom 1\n", b"a\nrandom 2\n");
        assert!(has_steady_lines(b"a\nrandom 3\n", first, second));
        assert!(!has_steady_lines(b"b\nrandom 3\n", first, second));
        assert!(!has_steady_lines(b"a\n", first, second));
    }
}
