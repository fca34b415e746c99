//! The files in which charts travel, as Helm writes and reads them: the [`archive`], its signature ([`provenance`]),
//! the [`Lock`] of its dependencies, and a repository's [`Index`]. A [`starter`] gives the files of a new chart.
//! All of these work on bytes in memory.

pub mod archive;
mod gzip;
mod index;
mod keybox;
mod lock;
pub mod marshal;
pub mod provenance;
pub mod starter;

use std::time::SystemTime;

use sha2::{Digest, Sha256};

pub use index::{Index, IndexEntry, IndexFormat};
pub use lock::Lock;

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A time as RFC 3339, in UTC.
pub fn timestamp(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).unwrap_or_default().to_string()
}
