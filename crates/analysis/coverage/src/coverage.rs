//! All the arms of a chart, each with its runs.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rutter_chart::{Chart, File, native, path};
use rutter_engine::Renderer;
use rutter_template::{Arm, Branch};
use rutter_value::Text;
use rutter_value::limits::{Budget, Limits};

use crate::runs::ArmRuns;

/// Fewer files than this are not worth waking another thread for.
const FILES_PER_JOB: usize = 16;

/// The arms of one or more charts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// The templates that have arms, in the order of their paths within each chart.
    pub files: Vec<FileCoverage>,
    /// The paths of what is not counted, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
}

/// The arms of one template file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileCoverage {
    /// Where the file lies, starting with the folder that its chart was given with.
    pub path: String,
    pub source: Text,
    /// In the order of their conditions, `Then` before `Else`.
    pub arms: Vec<ArmCoverage>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ArmCoverage {
    pub arm: Arm,
    /// The line of its condition, counted from 1.
    pub line: usize,
    pub runs: u64,
}

/// How many arms ran, of how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub run: usize,
    pub all: usize,
}

type RunsOfFile = FxHashMap<(usize, Branch), u64>;

impl Coverage {
    /// Names each file from the root of the git repository that holds it. A file outside any keeps its name.
    pub fn name_files_from_repository_root(&mut self, files: &rutter_files::Files) {
        for file in &mut self.files {
            file.path = files.name_from_work_tree(&file.path).unwrap_or_else(|| file.path.clone());
        }
    }

    /// The coverage of a renderer's chart, which lies in `folder`.
    ///
    /// Subcharts in archives are left out, since they are others' work, and no viewer could open their files.
    pub fn new(renderer: &Renderer, folder: &str, runs: &ArmRuns, limits: Limits) -> Coverage {
        let runs = by_location(renderer.chart(), runs);
        let mut coverage = Coverage::default();
        let mut pending = vec![(renderer.chart(), String::new())];
        let mut templates = Vec::new();
        while let Some((chart, below_root)) = pending.pop() {
            templates.extend(chart.templates.iter().map(|file| (file, path::join(&below_root, &file.name))));
            for subchart in &chart.subcharts {
                let location = path::join(&below_root, &format!("charts/{}", subchart.entry));
                if subchart.entry.ends_with(".tgz") {
                    coverage.left_out.push((native::join(folder, &location), "it is packed"));
                } else {
                    pending.push((subchart, location));
                }
            }
        }
        let count = |(file, location): (&File, String)| {
            let _budget = Budget::begin(limits);
            FileCoverage::new(renderer, file, native::join(folder, &location), runs.get(&location))
        };
        for counted in templates.into_par_iter().with_min_len(FILES_PER_JOB).map(count).collect::<Vec<_>>() {
            match counted {
                Ok(file) => coverage.files.extend((!file.arms.is_empty()).then_some(file)),
                Err(path) => coverage.left_out.push((path, "it does not parse")),
            }
        }
        coverage.files.sort_by(|a, b| a.path.cmp(&b.path));
        coverage.left_out.sort();
        coverage
    }

    /// Adds the files of another chart. The runs of a file that both have, such as a shared subchart's, add up.
    pub fn merge(&mut self, other: Coverage) {
        let known: FxHashMap<String, usize> = self.files.iter().map(|file| file.path.clone()).zip(0..).collect();
        for file in other.files {
            let Some(&index) = known.get(&file.path) else {
                self.files.push(file);
                continue;
            };
            for (own, added) in self.files[index].arms.iter_mut().zip(file.arms) {
                own.runs += added.runs;
            }
        }
        self.left_out.extend(other.left_out);
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.files.iter().flat_map(|file| &file.arms))
    }
}

/// Turns the paths of a release, which have aliases in them, into those of the files below the chart's folder.
fn by_location(chart: &Chart, runs: &ArmRuns) -> FxHashMap<String, RunsOfFile> {
    let mut located = FxHashMap::<String, RunsOfFile>::default();
    for (file, arms) in &runs.by_file {
        let Some((location, _)) = chart.locate(&file.to_str()) else { continue };
        let own = located.entry(location).or_default();
        for (arm, runs) in arms {
            *own.entry(*arm).or_default() += runs;
        }
    }
    located
}

fn line_starts(source: &[u8]) -> Vec<usize> {
    [0].into_iter().chain(memchr::memchr_iter(b'\n', source).map(|newline| newline + 1)).collect()
}

impl FileCoverage {
    /// Gives the path back if the file does not parse.
    fn new(renderer: &Renderer, file: &File, path: String, runs: Option<&RunsOfFile>) -> Result<FileCoverage, String> {
        let Ok(program) = renderer.program(file.text()) else { return Err(path) };
        let line_starts = line_starts(file.text());
        let counted = |arm: Arm| ArmCoverage {
            line: line_starts.partition_point(|&start| start <= arm.condition.start),
            runs: runs.and_then(|runs| runs.get(&(arm.condition.start, arm.branch))).copied().unwrap_or(0),
            arm,
        };
        Ok(FileCoverage { path, source: file.text().clone(), arms: program.arms().into_iter().map(counted).collect() })
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.arms.iter())
    }

    /// The bytes of each line, without its indentation.
    pub(crate) fn lines(&self) -> Vec<Range<usize>> {
        let starts = line_starts(&self.source);
        let ends = starts.iter().skip(1).copied().chain([self.source.len()]);
        starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| end - self.source[start..end].trim_ascii_start().len()..end)
            .collect()
    }
}

impl Tally {
    fn of<'a>(arms: impl Iterator<Item = &'a ArmCoverage>) -> Tally {
        let mut tally = Tally::default();
        for arm in arms {
            tally.all += 1;
            tally.run += usize::from(arm.runs > 0);
        }
        tally
    }

    /// Where there are no arms, none was missed, so that is 100.
    pub fn percent(self) -> f64 {
        if self.all == 0 { 100.0 } else { 100.0 * self.run as f64 / self.all as f64 }
    }
}

impl std::fmt::Display for Tally {
    /// Rounds down, so that only a whole tally shows 100%.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} branches ({:.1}%)", self.run, self.all, (self.percent() * 10.0).floor() / 10.0)
    }
}
