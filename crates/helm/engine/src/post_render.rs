//! Passes a release through a post-renderer, as Helm 4 does. Helm 3 passes the finished text, which `layout` does.

use std::collections::BTreeMap;
use std::panic::RefUnwindSafe;

use rutter_chart::{Error, HelmVersion, PostRendering};
use rutter_value::Text;
use rutter_yaml::Resource;

use crate::manifests::{RenderedFile, split_documents};

const PATH_ANNOTATION: &str = "postrenderer.helm.sh/postrender-filename";

/// Changes the manifests on their way out. The crate `rutter-plugin` has one that runs a program.
pub trait PostRenderer: std::fmt::Debug + Send + Sync + RefUnwindSafe {
    /// Takes a stream of YAML documents, and gives another.
    fn filter(&self, manifests: &[u8]) -> Result<Vec<u8>, Error>;
}

/// Each object carries its file's path through the post-renderer in an annotation, and returns to that file.
pub(crate) fn filter_files(
    post_renderer: &dyn PostRenderer,
    files: &[RenderedFile],
    helm: &HelmVersion,
) -> Result<Vec<RenderedFile>, Error> {
    let mut objects = Vec::new();
    for file in files.iter().filter(|file| !file.is_notes()) {
        objects.extend(annotated_objects(file, helm)?);
    }
    let answer = post_renderer.filter(&Resource::write_all(&objects))?;
    let objects = Resource::read_all(&answer.into()).map_err(|error| {
        Error::invalid(format!("error while parsing post rendered output: error parsing YAML: {error}"))
    })?;
    let mut by_path = BTreeMap::<String, Vec<Resource>>::new();
    for (index, mut object) in objects.into_iter().enumerate() {
        let path = object.take_annotation(PATH_ANNOTATION).filter(|path| !path.is_empty());
        let path = path.unwrap_or_else(|| format!("generated-by-postrender-{index}.yaml"));
        by_path.entry(path).or_default().push(object);
    }
    let file = |(path, objects): (String, Vec<_>)| RenderedFile { path, text: Resource::write_all(&objects).into() };
    Ok(by_path.into_iter().map(file).collect())
}

fn annotated_objects(file: &RenderedFile, helm: &HelmVersion) -> Result<Vec<Resource>, Error> {
    let parts = match helm.post_rendering {
        PostRendering::Documents => split_documents(&file.text, helm.splitting),
        _ if helm.mends_separators => vec![with_whole_separators(&file.text)],
        _ => vec![file.text.clone()],
    };
    let failed = |step, error| Error::invalid(format!("error merging manifests: {step} {}: {error}", file.path));
    let mut objects = Vec::new();
    for part in parts {
        for mut object in Resource::read_all(&part).map_err(|error| failed("parsing", error))? {
            object.annotate(PATH_ANNOTATION, &file.path).map_err(|error| failed("annotating", error))?;
            objects.push(object);
        }
    }
    Ok(objects)
}

/// Breaks the line after a `---` that a template's `{{-` has joined to the next.
fn with_whole_separators(text: &[u8]) -> Text {
    let repair = |line: &[u8]| match line.strip_prefix(b"---") {
        Some(rest) if rest.first().is_some_and(|next| !next.is_ascii_whitespace()) => [b"---\n", rest].concat(),
        _ => line.to_vec(),
    };
    text.split_inclusive(|&byte| byte == b'\n').flat_map(repair).collect::<Vec<_>>().into()
}
