//! A source of plain files.

use std::path::Path;

use rutter_manifest::Node;

use super::glob;
use crate::follow::objects_in;
use crate::{Gap, GapKind, Source};

pub(super) fn objects(source: &Node, files: &Source, folder: &Path, gaps: &mut Vec<Gap>) -> Result<Vec<Node>, Gap> {
    let (options, place) = (source.at("directory"), source.place_at("path"));
    let pattern = |key| options.at(key).given().map(|it| glob(&it.text(), false, &it.place)).transpose();
    let (include, exclude) = (pattern("include")?, pattern("exclude")?);
    let mut objects = Vec::new();
    for (name, is_folder) in files.list(folder, place, |_| options.at("recurse").is_true())? {
        if is_folder
            || include.as_ref().is_some_and(|it| !it.is_match(&name))
            || exclude.as_ref().is_some_and(|it| it.is_match(&name))
        {
            continue;
        }
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("jsonnet") => {
                gaps.push(GapKind::Jsonnet.at(place, format!("rutter does not evaluate jsonnet, such as {name}")))
            }
            Some("yaml" | "yml" | "json") => {
                let file = files.read(&folder.join(name), place)?;
                if memchr::memmem::find(&file.text, b"+argocd:skip-file-rendering").is_none() {
                    objects.extend(objects_in(&file)?);
                }
            }
            _ => {}
        }
    }
    Ok(objects)
}
