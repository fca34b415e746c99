//! A regular expression that pays for compiling and for searching.
//!
//! fancy-regex tells neither how large a program is nor how far a search backtracked, only whether a limit was passed.
//! So a pattern starts with low limits, and each time that it passes one it pays for a higher one and is compiled anew.

use fancy_regex::{CompileError, Error, RegexBuilder, RuntimeError};

use crate::python::{Result, charge, failure};

pub(super) type Captures<'a> = fancy_regex::Captures<'a, str>;

const FIRST_PROGRAM_SIZE: usize = 64 << 10;
const LARGEST_PROGRAM_SIZE: usize = 16 << 20;
const FIRST_BACKTRACKS: usize = 64;
/// The factor by which a limit rises.
const GROWTH: usize = 4;
const STEPS_PER_BACKTRACK: usize = 2;

pub(super) struct Regex {
    pattern: String,
    compiled: fancy_regex::Regex,
    /// The size in bytes.
    program_size: usize,
    backtracks: usize,
}

impl Regex {
    pub fn new(pattern: String) -> Result<Regex> {
        let mut program_size = FIRST_PROGRAM_SIZE;
        loop {
            match compile(&pattern, program_size, FIRST_BACKTRACKS)? {
                Ok(compiled) => return Ok(Regex { pattern, compiled, program_size, backtracks: FIRST_BACKTRACKS }),
                Err(error) if is_too_large(&error) && program_size < LARGEST_PROGRAM_SIZE => program_size *= GROWTH,
                Err(error) => return Err(failure(format!("bad regular expression: {error}"))),
            }
        }
    }

    /// The first match from a position on.
    pub fn find<'a>(&mut self, subject: &'a str, start: usize) -> Result<Option<Captures<'a>>> {
        loop {
            charge(self.backtracks.saturating_mul(STEPS_PER_BACKTRACK))?;
            match self.compiled.captures_from_pos(subject, start) {
                Ok(found) => {
                    let end = found.as_ref().and_then(|found| found.get(0)).map_or(subject.len(), |whole| whole.end());
                    let steps_per_byte = self.program_size / FIRST_PROGRAM_SIZE + self.pattern.len() / 64;
                    charge(end.saturating_sub(start).saturating_mul(steps_per_byte))?;
                    return Ok(found);
                }
                Err(Error::RuntimeError(RuntimeError::BacktrackLimitExceeded)) => {
                    self.backtracks = self.backtracks.saturating_mul(GROWTH);
                    self.compiled = compile(&self.pattern, self.program_size, self.backtracks)?.map_err(failure)?;
                }
                Err(error) => return Err(failure(error)),
            }
        }
    }
}

/// The outer error is the budget's, and the inner one the pattern's.
fn compile(
    pattern: &str,
    program_size: usize,
    backtracks: usize,
) -> Result<std::result::Result<fancy_regex::Regex, Error>> {
    charge(program_size / 16 + 50 * pattern.len())?;
    Ok(RegexBuilder::new(pattern).delegate_size_limit(program_size).backtrack_limit(backtracks).build())
}

fn is_too_large(error: &Error) -> bool {
    let Error::CompileError(error) = error else { return false };
    matches!(&**error, CompileError::InnerError(inner) if inner.size_limit().is_some())
}
