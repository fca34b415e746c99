//! The limits on a release's output, which bound the memory and time of checking its documents.

use rayon::prelude::*;
use rutter_chart::Error;
use rutter_value::scan;

use super::{RenderedFile, split};

const MAX_NODES: usize = 10_000_000;
const MAX_DOCUMENTS: usize = 1_000_000;
/// What reading a node spends.
const STEPS_PER_NODE: u64 = 10;
pub(super) const MAX_STEPS: u64 = 2 * STEPS_PER_NODE * MAX_NODES as u64;
/// Fewer bytes than this cannot hold too many nodes or documents.
pub(super) const SURELY_READABLE: usize = 4 * MAX_DOCUMENTS;

/// Refuses output that is too large to parse, by counting the marks that nodes and documents need.
pub(super) fn check(files: &[RenderedFile]) -> Result<(), Error> {
    if files.iter().map(|file| file.text.len()).sum::<usize>() < SURELY_READABLE {
        return Ok(());
    }
    let counts: Vec<_> = files
        .par_iter()
        .map(|file| (count_node_marks(&file.text), memchr::memmem::find_iter(&file.text, split::SEPARATOR).count()))
        .collect();
    let mut nodes = 0;
    let mut documents = 0;
    for (file, (marks, separators)) in files.iter().zip(counts) {
        nodes += marks;
        documents += separators;
        if documents > MAX_DOCUMENTS {
            return Err(too_many(&file.path, MAX_DOCUMENTS, "documents"));
        } else if nodes > MAX_NODES {
            return Err(too_many_nodes(&file.path));
        }
    }
    Ok(())
}

fn count_node_marks(text: &[u8]) -> usize {
    scan::count_if(text, |byte| matches!(byte, b',' | b'[' | b'{' | b':' | b'-' | b'?'))
}

pub(super) fn too_many_nodes(path: &str) -> Error {
    too_many(path, MAX_NODES, "YAML nodes")
}

fn too_many(path: &str, most: usize, what: &str) -> Error {
    Error::limit(format!("{path}: the release has more than {most} {what}"))
}
