use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// One of some shares of the work, written `2/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    number: u64,
    count: u64,
}

impl Shard {
    /// The key alone decides, so adding or removing other work moves nothing. The jobs of one matrix must agree even if
    /// they run different builds, so the hash is a standard one.
    pub fn holds(self, key: &str) -> bool {
        let hash = Sha256::digest(key)[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte));
        hash % self.count + 1 == self.number
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let parts = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        match parts {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Shard { number, count }),
            _ => Err("expected NUMBER/COUNT, from 1/8 to 8/8 for eight shares"),
        }
    }
}
