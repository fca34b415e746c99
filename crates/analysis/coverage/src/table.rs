//! Coverage as a table for people.

use rutter_template::{Branch, Control};

use crate::coverage::{ArmCoverage, Coverage, FileCoverage};

/// A file's further arms that never ran are only counted. lcov has them all.
const MAX_MISSED: usize = 8;

impl Coverage {
    /// A line for each file, with the arms that never ran; then what was left out, and the total.
    pub fn table(&self) -> String {
        let paths: Vec<String> = self.files.iter().map(|file| file.path.escape_debug().to_string()).collect();
        let width = paths.iter().map(|path| path.chars().count()).max().unwrap_or_default();
        let mut table = String::new();
        for (file, path) in self.files.iter().zip(paths) {
            table += &format!("{path:width$}  {}{}\n", file.tally(), missed(file));
        }
        for (path, reason) in &self.left_out {
            table += &format!("{} is not counted, because {reason}\n", path.escape_debug());
        }
        table + &format!("Coverage:    {}\n", self.tally())
    }
}

fn missed(file: &FileCoverage) -> String {
    let missed: Vec<&ArmCoverage> = file.arms.iter().filter(|arm| arm.runs == 0).collect();
    if missed.is_empty() {
        return String::new();
    }
    let mut shown: Vec<String> = missed.iter().take(MAX_MISSED).map(|arm| describe(arm)).collect();
    if missed.len() > MAX_MISSED {
        shown.push(format!("and {} more", missed.len() - MAX_MISSED));
    }
    format!("; never at line {}", shown.join(", "))
}

fn describe(ArmCoverage { arm, line, .. }: &ArmCoverage) -> String {
    let state = match (arm.control, arm.branch) {
        (Control::If, Branch::Then) => "true",
        (Control::If, Branch::Else) => "false",
        (_, Branch::Then) => "filled",
        (_, Branch::Else) => "empty",
    };
    format!("{line} {state}")
}
