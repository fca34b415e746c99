use base64::Engine;
use rayon::prelude::*;
use rutter_chart::{File, HelmVersion, path};
use rutter_template::{Error, Functions, Runtime};
use rutter_value::{Blob, Element, List, ListType, Map, MapType, Text, Value, limits};

use crate::glob::Glob;

static FILES: MapType = MapType { name: "engine.files", element: Element::Bytes };

/// Fewer files than this are not worth an index, or another thread.
const MANY_FILES: usize = 32;

/// The entries, sorted by name, of the large sets of files that were searched. Templates cannot change those.
#[derive(Default)]
struct Indexes(rustc_hash::FxHashMap<usize, (Map, Vec<(Text, Value)>)>);

pub(crate) fn files(files: &[File]) -> Map {
    files.iter().map(|file| (file.name.as_str(), file.contents.clone())).collect::<Map>().with_type(&FILES)
}

pub(super) fn register(functions: &mut Functions, helm: &HelmVersion) {
    let takes_empty_files = helm.empty_file_has_no_lines;
    let base64 = |bytes: &Text| base64::engine::general_purpose::STANDARD.encode(bytes).into();
    functions
        .add_method(FILES.name, "Get", |files: Map, name: Text| contents(&files, &name).unwrap_or_default())
        .add_method(FILES.name, "GetBytes", |files: Map, name: Text| {
            Blob::new(contents(&files, &name).unwrap_or_default())
        })
        .add_method(FILES.name, "Lines", move |files: Map, name: Text| match contents(&files, &name) {
            Some(text) if text.is_empty() && !takes_empty_files => {
                Err(Error::from("runtime error: index out of range [-1]"))
            }
            text => Ok(lines(&text.unwrap_or_default())),
        })
        .add_method(FILES.name, "Glob", glob)
        .add_method(FILES.name, "AsConfig", |files: Map| by_base_name(&files, Text::clone))
        .add_method(FILES.name, "AsSecrets", move |files: Map| by_base_name(&files, base64));
}

fn contents(files: &Map, name: &Text) -> Option<Text> {
    if let Value::Bytes(blob) = files.get(name)? { Some(blob.bytes().clone()) } else { None }
}

fn lines(text: &Text) -> List {
    if text.is_empty() {
        return List::typed(ListType::STRING, Vec::new());
    }
    limits::spend_bytes(text.len());
    let lines = text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n');
    List::typed(ListType::STRING, lines.map(|line| text.part(line).into()).collect())
}

fn glob(runtime: &mut Runtime, files: Map, pattern: Text) -> Result<Map, Error> {
    limits::charge(8 * pattern.len())?;
    let glob = Glob::new(&pattern);
    let unindexed;
    let candidates = if files.len() < MANY_FILES {
        unindexed = files.entries();
        &unindexed[..]
    } else {
        let (_, sorted) =
            runtime.state::<Indexes>().0.entry(files.address()).or_insert_with(|| (files.clone(), files.sorted()));
        let from = &sorted[sorted.partition_point(|(name, _)| name.as_bytes() < glob.prefix())..];
        &from[..from.partition_point(|(name, _)| name.starts_with(glob.prefix()))]
    };
    let found = Map::new().with_type(&FILES);
    for (name, contents) in candidates {
        limits::charge(4)?;
        if glob.matches(name) {
            found.insert(name.clone(), contents.clone());
        }
    }
    Ok(found)
}

/// Of files with the same base name Helm keeps any one; here it is the last in order.
fn by_base_name(files: &Map, encode: impl Fn(&Text) -> Text) -> Result<Text, Error> {
    let blobs: Vec<(Text, Blob)> = files
        .sorted()
        .into_iter()
        .filter_map(|(name, value)| if let Value::Bytes(blob) = value { Some((name, blob)) } else { None })
        .collect();
    if blobs.len() >= MANY_FILES {
        // Idle threads read from the far end. This one never waits for the pool, and pays the same whoever read a file.
        let ahead: Vec<Blob> = blobs.iter().rev().map(|(_, blob)| blob.clone()).collect();
        rayon::spawn(move || ahead.par_iter().with_min_len(MANY_FILES / 2).for_each(|blob| _ = blob.bytes()));
        limits::unmetered(|| blobs.iter().for_each(|(_, blob)| _ = blob.bytes()));
    }
    let entries: Map =
        blobs.iter().map(|(name, blob)| (Text::from(path::base(&name.to_str())), encode(blob.bytes()))).collect();
    let yaml = super::values::yaml(entries).unwrap_or_default();
    Ok(yaml.slice(..yaml.len().saturating_sub(1)))
}
