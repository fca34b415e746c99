use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Bound, Deref, RangeBounds};
use std::sync::Arc;

use crate::limits;

const INLINE: usize = 19;

/// A Go string: immutable bytes that need not be UTF-8. Cloning and slicing copy at most a few bytes.
#[derive(Clone)]
pub struct Text(Repr);

/// With a tag of one byte, values would move in overlapping pieces, which stalls the processor.
#[derive(Clone)]
#[repr(u32)]
enum Repr {
    Inline { bytes: [u8; INLINE], len: u8 },
    Static(&'static [u8]),
    Shared { start: u32, end: u32, buffer: Arc<Vec<u8>> },
}

impl Text {
    pub const EMPTY: Text = Text::from_static("");

    pub const fn from_static(text: &'static str) -> Text {
        Text(Repr::Static(text.as_bytes()))
    }

    #[inline]
    fn inline(source: &[u8]) -> Text {
        let mut bytes = [0; INLINE];
        // Two copies of a fixed size that overlap cost less than a call to copy any size.
        match source.len() {
            0 => {}
            len @ 1..4 => [0, len / 2, len - 1].into_iter().for_each(|at| bytes[at] = source[at]),
            4..8 => copy_ends::<4>(source, &mut bytes),
            8..16 => copy_ends::<8>(source, &mut bytes),
            _ => copy_ends::<16>(source, &mut bytes),
        }
        Text(Repr::Inline { len: source.len() as u8, bytes })
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline { len, bytes } => &bytes[..usize::from(*len)],
            Repr::Static(bytes) => bytes,
            Repr::Shared { start, end, buffer } => &buffer[*start as usize..*end as usize],
        }
    }

    /// The text with U+FFFD for what is not UTF-8.
    pub fn to_str(&self) -> Cow<'_, str> {
        // This check is several times as fast as the lossy one.
        str::from_utf8(self).map_or_else(|_| String::from_utf8_lossy(self), Cow::Borrowed)
    }

    /// A part of the text that shares its storage. Panics, as slices do, on a range outside it.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Text {
        let bounds: (Bound<usize>, Bound<usize>) = (range.start_bound().cloned(), range.end_bound().cloned());
        self.part(&self.as_bytes()[bounds])
    }

    /// `part` as a `Text`, sharing this one's storage where it lies inside it.
    #[inline]
    pub fn part(&self, part: &[u8]) -> Text {
        if part.len() > INLINE
            && let Repr::Shared { buffer, .. } = &self.0
            && let Some(start) = (part.as_ptr() as usize).checked_sub(buffer.as_ptr() as usize)
            && start + part.len() <= buffer.len()
        {
            return Text(Repr::Shared {
                start: start as u32,
                end: (start + part.len()) as u32,
                buffer: buffer.clone(),
            });
        }
        Text::from(part)
    }
}

#[inline]
fn copy_ends<const N: usize>(source: &[u8], target: &mut [u8; INLINE]) {
    let last = source.len() - N;
    target[..N].copy_from_slice(&source[..N]);
    target[last..last + N].copy_from_slice(&source[last..]);
}

impl Default for Text {
    fn default() -> Text {
        Text::EMPTY
    }
}

impl From<Vec<u8>> for Text {
    /// Panics at 4 GiB, which is beyond every limit that can be set.
    fn from(bytes: Vec<u8>) -> Text {
        if bytes.len() <= INLINE {
            return Text::inline(&bytes);
        }
        limits::spend_bytes(bytes.capacity());
        let end = u32::try_from(bytes.len()).expect("limits keep a text under 4 GiB");
        Text(Repr::Shared { start: 0, end, buffer: Arc::new(bytes) })
    }
}

impl From<&[u8]> for Text {
    #[inline]
    fn from(bytes: &[u8]) -> Text {
        if bytes.len() <= INLINE { Text::inline(bytes) } else { Text::from(bytes.to_vec()) }
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Text {
        Text::from(text.as_bytes())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Text::from(text.into_bytes())
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Text {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Text {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Text {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    #[inline]
    fn cmp(&self, other: &Text) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.to_str())
    }
}

impl std::fmt::Debug for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::strconv::quote(self))
    }
}
