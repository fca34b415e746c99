//! Compresses on all cores. The bytes do not depend on how many there are.
//!
//! Each block is deflated by itself, with the end of the one before as its dictionary, and ends on a byte. Such blocks join
//! into one ordinary stream.

use flate2::{Compress, CompressError, Compression, Crc, FlushCompress};
use rayon::prelude::*;

const BLOCK: usize = 256 << 10;
const WINDOW: usize = 32 << 10;
/// Level 5 takes a third longer, for a tenth of the size.
const LEVEL: u32 = 3;

/// A gzip file with an extra field and a comment, and with no name or time.
pub(crate) fn compress(bytes: &[u8], extra: &[u8], comment: &str) -> Result<Vec<u8>, CompressError> {
    const HAS_EXTRA_AND_COMMENT: u8 = 0x04 | 0x10;
    const UNKNOWN_SYSTEM: u8 = 0xff;
    let header = [0x1f, 0x8b, 8, HAS_EXTRA_AND_COMMENT, 0, 0, 0, 0, 0, UNKNOWN_SYSTEM];
    let mut file = [&header[..], &(extra.len() as u16).to_le_bytes(), extra, comment.as_bytes(), b"\0"].concat();
    let count = bytes.len().div_ceil(BLOCK).max(1);
    if count > 1 {
        rutter_value::helpers::wanted();
    }
    let blocks = (0..count).into_par_iter().with_max_len(1).map(|index| deflate(bytes, index * BLOCK));
    let blocks = blocks.collect::<Result<Vec<_>, _>>()?;
    file.reserve(blocks.iter().map(Vec::len).sum::<usize>() + 8);
    blocks.iter().for_each(|block| file.extend_from_slice(block));
    let mut crc = Crc::new();
    crc.update(bytes);
    file.extend([crc.sum(), crc.amount()].into_iter().flat_map(u32::to_le_bytes));
    Ok(file)
}

fn deflate(bytes: &[u8], start: usize) -> Result<Vec<u8>, CompressError> {
    let end = bytes.len().min(start + BLOCK);
    let mut deflater = Compress::new(Compression::new(LEVEL), false);
    if start > 0 {
        deflater.set_dictionary(&bytes[start - WINDOW..start])?;
    }
    // With room for data that only grows, one call writes all.
    let mut block = Vec::with_capacity((end - start) * 5 / 4 + 1024);
    let flush = if end == bytes.len() { FlushCompress::Finish } else { FlushCompress::Sync };
    deflater.compress_vec(&bytes[start..end], &mut block, flush)?;
    // A copy takes only the room that it needs, and the next block gets this buffer's memory.
    Ok(block.as_slice().into())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn any_size_of_text_or_noise_is_read_back_as_one_stream() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        for size in [0, 1, BLOCK, BLOCK + 1, 2 * BLOCK + 77] {
            for highest in [3, u8::MAX] {
                let bytes = Vec::from_iter((0..size).map(|_| random.gen_range(0..=highest)));
                let file = compress(&bytes, b"extra", "note").unwrap();
                let (mut reader, mut read) = (flate2::read::GzDecoder::new(&file[..]), Vec::new());
                reader.read_to_end(&mut read).unwrap();
                assert!(read == bytes, "{size}");
                let header = reader.header().unwrap();
                assert_eq!([header.extra(), header.comment()], [Some(&b"extra"[..]), Some(b"note")]);
            }
        }
    }
}
