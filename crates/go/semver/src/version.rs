use std::cmp::Ordering;
use std::fmt;

use crate::scan::{self, Pieces};
use crate::{Dialect, Error};

const MAX_LENGTH: usize = 256;
const INVALID: &str = "invalid semantic version";
const LEADING_ZERO: &str = "version segment starts with 0";

/// A semantic version. Comparisons ignore the metadata and the spelling. The default is `0.0.0`.
#[derive(Clone, Debug, Default)]
pub struct Version {
    segments: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

/// One of a version's three numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Major,
    Minor,
    Patch,
}

impl Version {
    /// Reads a version leniently (`NewVersion`): a `v`, leading zeros and missing numbers are accepted.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, Dialect::default())
    }

    /// [`Version::parse`] for a given release of the library.
    pub fn parse_as(text: &str, dialect: Dialect) -> Result<Self, Error> {
        check_length(text, dialect)?;
        match scan::pieces(text, |byte| byte.is_ascii_digit()) {
            Some((pieces, "")) => Ok(Self { original: text.to_owned(), ..Self::from_pieces(&pieces)? }),
            _ => Err(Error::new(INVALID)),
        }
    }

    /// Reads a version exactly as SemVer 2 spells it (`StrictNewVersion`).
    pub fn parse_strict(text: &str) -> Result<Self, Error> {
        Self::parse_strict_as(text, Dialect::default())
    }

    /// [`Version::parse_strict`] for a given release of the library.
    pub fn parse_strict_as(text: &str, dialect: Dialect) -> Result<Self, Error> {
        if text.is_empty() {
            return Err(Error::new("version string empty"));
        }
        check_length(text, dialect)?;
        let mut parts = text.splitn(3, '.');
        let (Some(major), Some(minor), Some(mut patch)) = (parts.next(), parts.next(), parts.next()) else {
            return Err(Error::new(INVALID));
        };
        let mut version = Self { original: text.to_owned(), ..Self::default() };
        if let Some((before, metadata)) = patch.split_once('+') {
            check_metadata(metadata)?;
            patch = before;
            version.metadata = metadata.to_owned();
        }
        if let Some((before, prerelease)) = patch.split_once('-') {
            check_prerelease(prerelease)?;
            patch = before;
            version.prerelease = prerelease.to_owned();
        }
        for digits in [major, minor, patch] {
            if !is_numeric(digits) {
                return Err(Error::new("invalid characters in version"));
            }
            check_no_leading_zero(digits)?;
        }
        version.segments = [number(major)?, number(minor)?, number(patch)?];
        Ok(version)
    }

    pub(crate) fn from_pieces(pieces: &Pieces) -> Result<Self, Error> {
        let mut segments = [0; 3];
        for (segment, digits) in segments.iter_mut().zip(pieces.segments).filter(|(_, digits)| !digits.is_empty()) {
            *segment = number(digits).map_err(|cause| Error::new(format!("error parsing version segment: {cause}")))?;
        }
        if !pieces.prerelease.is_empty() {
            check_prerelease(pieces.prerelease)?;
        }
        Ok(Self { segments, prerelease: pieces.prerelease.into(), metadata: pieces.metadata.into(), ..Self::default() })
    }

    pub fn major(&self) -> u64 {
        self.segments[0]
    }

    pub fn minor(&self) -> u64 {
        self.segments[1]
    }

    pub fn patch(&self) -> u64 {
        self.segments[2]
    }

    /// What follows the `-`; empty for a release.
    pub fn prerelease(&self) -> &str {
        &self.prerelease
    }

    /// What follows the `+`, or nothing.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The text that the version was read from.
    pub fn original(&self) -> &str {
        &self.original
    }

    /// The next release at `segment`. The next patch of a prerelease is its own release.
    pub fn increment(&self, segment: Segment, dialect: Dialect) -> Result<Self, Error> {
        let mut segments = self.segments;
        if segment != Segment::Patch || self.prerelease.is_empty() {
            let index = segment as usize;
            if segments[index] == u64::MAX && dialect == Dialect::V3_5 {
                let name = ["major", "minor", "patch"][index];
                return Err(Error::new(format!("{name} version increment would overflow uint64")));
            }
            segments[index] = segments[index].wrapping_add(1);
            segments[index + 1..].fill(0);
        }
        Ok(self.respell(Self { segments, ..Self::default() }))
    }

    /// This version with another prerelease, or none if it is empty.
    pub fn with_prerelease(&self, prerelease: &str) -> Result<Self, Error> {
        if !prerelease.is_empty() {
            check_prerelease(prerelease)?;
        }
        Ok(self.respell(Self { prerelease: prerelease.to_owned(), ..self.clone() }))
    }

    /// This version with other metadata, or none if it is empty.
    pub fn with_metadata(&self, metadata: &str) -> Result<Self, Error> {
        if !metadata.is_empty() {
            check_metadata(metadata)?;
        }
        Ok(self.respell(Self { metadata: metadata.to_owned(), ..self.clone() }))
    }

    /// A derived version keeps the `v` of its source.
    fn respell(&self, derived: Self) -> Self {
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Self { original: format!("{prefix}{derived}"), ..derived }
    }
}

fn check_length(text: &str, dialect: Dialect) -> Result<(), Error> {
    if dialect == Dialect::V3_5 && text.len() > MAX_LENGTH {
        return Err(Error::new(format!("version string is too long (max {MAX_LENGTH} bytes)")));
    }
    Ok(())
}

fn number(digits: &str) -> Result<u64, Error> {
    digits.parse().map_err(|_| {
        let cause = if digits.is_empty() { "invalid syntax" } else { "value out of range" };
        Error::new(format!("strconv.ParseUint: parsing \"{digits}\": {cause}"))
    })
}

fn is_numeric(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(scan::is_identifier_byte)
}

fn check_no_leading_zero(text: &str) -> Result<(), Error> {
    if text.len() > 1 && text.starts_with('0') && is_numeric(text) { Err(Error::new(LEADING_ZERO)) } else { Ok(()) }
}

fn check_prerelease(prerelease: &str) -> Result<(), Error> {
    prerelease.split('.').try_for_each(|part| {
        if is_identifier(part) { check_no_leading_zero(part) } else { Err(Error::new("invalid prerelease string")) }
    })
}

fn check_metadata(metadata: &str) -> Result<(), Error> {
    if metadata.split('.').all(is_identifier) { Ok(()) } else { Err(Error::new("invalid metadata string")) }
}

/// Numbers sort before words. As in Masterminds/semver, a number beyond 64 bits counts as a word.
fn rank(prerelease: &str) -> impl Iterator<Item = Result<u64, &str>> {
    prerelease.split('.').map(|part| part.parse().map_err(|_| part))
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.segments, self.prerelease.is_empty())
            .cmp(&(other.segments, other.prerelease.is_empty()))
            .then_with(|| rank(&self.prerelease).cmp(rank(&other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major(), self.minor(), self.patch())?;
        for (mark, piece) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !piece.is_empty() {
                write!(f, "{mark}{piece}")?;
            }
        }
        Ok(())
    }
}
