//! Version numbers that can be compared while compiling, so that the table of quirks costs nothing at start-up.

/// The `X.Y.Z` of a release of Helm or of Go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Number {
    /// Reads a number from the tables in this folder, and skips a prefix such as `go`.
    pub const fn new(text: &str) -> Number {
        let mut parts = [0; 3];
        let mut part = 0;
        let mut unread = text.as_bytes();
        while let [byte, rest @ ..] = unread {
            match byte {
                b'0'..=b'9' => parts[part] = parts[part] * 10 + (*byte - b'0') as u32,
                b'.' => part += 1,
                _ => {}
            }
            unread = rest;
        }
        Number { major: parts[0], minor: parts[1], patch: parts[2] }
    }

    /// Whether this is `first` or a later release of the same major line.
    ///
    /// Helm 3 and 4 are maintained side by side, so a change reaches each of them in a release of its own.
    pub const fn since(self, first: &str) -> bool {
        let first = Number::new(first);
        self.major == first.major
            && (self.minor > first.minor || self.minor == first.minor && self.patch >= first.patch)
    }

    /// Whether this is an earlier release of the same major line as `end`.
    pub const fn before(self, end: &str) -> bool {
        self.major == Number::new(end).major && !self.since(end)
    }

    pub const fn is(self, other: &str) -> bool {
        let other = Number::new(other);
        self.major == other.major && self.minor == other.minor && self.patch == other.patch
    }
}
