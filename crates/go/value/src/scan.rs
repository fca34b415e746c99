//! Searches for the loops that every render runs. Other code uses `memchr`.
//!
//! The searches are inlined, and use only instructions that every processor has. `memchr` is called through a pointer,
//! which costs more than searching a short line, and first asks what the processor can do, which is slow in a virtual machine.

use memchr::memmem;
use wide::u8x16;

const LANES: usize = 16;
/// One bit for each of these bytes fits a `u64`.
const BLOCK: usize = 64;

#[inline]
fn equal(lanes: &[u8; LANES], byte: u8) -> u8x16 {
    u8x16::from_array(*lanes).simd_eq(u8x16::splat(byte))
}

/// A bit for each byte of the block that is the wanted one, with the first byte's lowest.
#[inline]
fn bits(block: &[u8; BLOCK], wanted: u8) -> u64 {
    let parts = block.as_chunks().0.iter().rev();
    parts.fold(0, |bits, lanes| bits << LANES | u64::from(equal(lanes, wanted).to_bitmask()))
}

/// The offset of the first byte that is one of the wanted, or else the text's length.
#[inline]
pub fn until<const N: usize>(text: &[u8], wanted: [u8; N]) -> usize {
    let (whole, rest) = text.as_chunks();
    for (index, lanes) in whole.iter().enumerate() {
        let found = wanted.iter().fold(u8x16::ZERO, |found, &byte| found | equal(lanes, byte)).to_bitmask();
        if found != 0 {
            return index * LANES + found.trailing_zeros() as usize;
        }
    }
    text.len() - rest.len() + rest.iter().take_while(|byte| wanted.iter().all(|wanted| wanted != *byte)).count()
}

#[inline]
pub fn starts_with_spaces(text: &[u8], count: usize) -> bool {
    match text.first_chunk() {
        Some(lanes) if count <= LANES => equal(lanes, b' ').to_bitmask().trailing_ones() as usize >= count,
        _ => text.get(..count).is_some_and(|start| start.iter().all(|&byte| byte == b' ')),
    }
}

/// The offsets of a byte. It takes a block at a time, so that lines of changing lengths cost few wrong guesses of a branch.
#[inline]
pub fn positions(text: &[u8], wanted: u8) -> impl Iterator<Item = usize> {
    let (mut next_block, mut found) = (0, 0);
    std::iter::from_fn(move || {
        while found == 0 {
            let rest = text.get(next_block..)?;
            found = match (rest.first_chunk(), text.last_chunk()) {
                (Some(block), _) => bits(block, wanted),
                (None, Some(last)) => bits(last, wanted).unbounded_shr((BLOCK - rest.len()) as u32),
                (None, None) => rest.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte == wanted)),
            };
            next_block += BLOCK;
        }
        let position = next_block - BLOCK + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(position)
    })
}

#[inline]
pub fn count(text: &[u8], wanted: u8) -> usize {
    count_if(text, |byte| byte == wanted)
}

#[inline]
pub fn count_if(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    // The sum of a chunk fits one byte, which lets the compiler count with vector instructions.
    let in_chunk = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(is_wanted(byte))).sum::<u8>();
    text.chunks(224).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

/// Where a short, fixed mark first starts.
#[inline]
pub fn find_mark<const N: usize>(text: &[u8], mark: &[u8; N]) -> Option<usize> {
    let is_at = |&at: &usize| text[at..].starts_with(mark);
    let mut start = 0;
    while let Some(window) = text.get(start..start + BLOCK + N - 1) {
        let mut candidates = bits(window.first_chunk()?, mark[0]) & bits(window.last_chunk()?, mark[N - 1]);
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            if is_at(&at) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        start += BLOCK;
    }
    positions(&text[start..], mark[0]).map(|at| start + at).find(is_at)
}

/// Where any part that is not empty starts, without overlaps.
#[inline]
pub fn occurrences<'a>(text: &'a [u8], part: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    // In a shorter text, `memmem::find` prepares nothing.
    let finder = (text.len() >= 64).then(|| memmem::Finder::new(part));
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let found = start + finder.as_ref().map_or_else(|| memmem::find(rest, part), |finder| finder.find(rest))?;
        start = found + part.len();
        Some(found)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every length around the edges of lanes and blocks, with the wanted bytes from dense to absent.
    fn texts() -> impl Iterator<Item = Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..300).flat_map(|len| [3, 12, 200].repeat(8).into_iter().map(move |spread| (len, spread))).map(
            move |(len, spread)| (0..len).map(|_| *b"\n-\0".get(random.usize(..spread)).unwrap_or(&0xe2)).collect(),
        )
    }

    #[test]
    fn bytes_are_found_where_memchr_finds_them() {
        for text in texts() {
            assert_eq!(until(&text, [b'\n', 0]), memchr::memchr2(b'\n', 0, &text).unwrap_or(text.len()));
            for byte in [b'\n', 0, 0xe2] {
                assert!(positions(&text, byte).eq(memchr::memchr_iter(byte, &text)), "{text:?}");
                assert_eq!(count(&text, byte), memchr::memchr_iter(byte, &text).count());
            }
        }
        assert_eq!(count(&[7; 1000], 7), 1000);
    }

    #[test]
    fn leading_spaces_are_counted_at_any_length() {
        for (spaces, rest) in
            (0..40).flat_map(|spaces| ["", "x", "\tand a rest of many bytes"].map(|rest| (spaces, rest)))
        {
            let text = " ".repeat(spaces) + rest;
            assert!((0..45).all(|count| starts_with_spaces(text.as_bytes(), count) == (count <= spaces)), "{text:?}");
        }
    }

    #[test]
    fn marks_and_parts_are_found_where_memchr_finds_them() {
        for text in texts() {
            assert_eq!(find_mark(&text, b"--"), memmem::find(&text, b"--"), "{text:?}");
            assert_eq!(find_mark(&text, b"\n---"), memmem::find(&text, b"\n---"), "{text:?}");
            for part in [&b"-"[..], b"--", b"\n\xe2-"] {
                assert!(occurrences(&text, part).eq(memmem::find_iter(&text, part)), "{text:?}");
            }
        }
    }
}
