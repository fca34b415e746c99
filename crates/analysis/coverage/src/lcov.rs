//! The tracefile format of lcov, which genhtml, Codecov, Coveralls and editors read.

use std::collections::BTreeMap;

use crate::coverage::{Coverage, FileCoverage};

impl Coverage {
    /// Each arm is a branch. The lines that count are those of conditions, and those that start within an arm.
    pub fn lcov(&self) -> String {
        self.files.iter().map(record).collect()
    }
}

fn record(file: &FileCoverage) -> String {
    // The format has no escapes, and a line break in a path would start a line of its own.
    let mut record = format!("TN:\nSF:{}\n", file.path.replace(char::is_control, "\u{fffd}"));
    for (block, pair) in file.arms.chunks(2).enumerate() {
        let was_reached = pair.iter().any(|arm| arm.runs > 0);
        for (branch, arm) in pair.iter().enumerate() {
            let runs = if was_reached { arm.runs.to_string() } else { "-".to_owned() };
            record += &format!("BRDA:{},{block},{branch},{runs}\n", arm.line);
        }
    }
    let tally = file.tally();
    record += &format!("BRF:{}\nBRH:{}\n", tally.all, tally.run);
    let lines = runs_by_line(file);
    for (line, runs) in &lines {
        record += &format!("DA:{line},{runs}\n");
    }
    let lines_run = lines.values().filter(|&&runs| runs > 0).count();
    record + &format!("LF:{}\nLH:{lines_run}\nend_of_record\n", lines.len())
}

pub(crate) fn runs_by_line(file: &FileCoverage) -> BTreeMap<usize, u64> {
    let lines = file.lines();
    let mut runs = BTreeMap::new();
    // An inner arm comes after the one around it, and so has the last word.
    for arm in &file.arms {
        let first = lines.partition_point(|line| line.start < arm.arm.body.start);
        let within = (first..lines.len()).take_while(|&index| lines[index].start < arm.arm.body.end);
        runs.extend(within.filter(|&index| !lines[index].is_empty()).map(|index| (index + 1, arm.runs)));
    }
    // A line with several conditions ran as often as its first.
    for pair in file.arms.chunks(2).rev() {
        runs.insert(pair[0].line, pair.iter().map(|arm| arm.runs).sum());
    }
    runs
}
