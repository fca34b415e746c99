//! From nodes to text.

use rutter_report::{SourceFile, Span};
use rutter_yaml::Step;

use crate::{Error, Node};

/// The YAML that kustomize and kubectl would print, with sorted keys.
pub fn to_yaml(node: &Node) -> Result<Vec<u8>, Error> {
    rutter_yaml::write(&node.to_data().to_value()).map_err(|error| node.error(error.to_string()))
}

/// A file with one document. Each location in it is the place where that key or value was written.
pub fn to_source_file(name: &str, node: Node) -> Result<SourceFile, Error> {
    Ok(SourceFile::generated(name, to_yaml(&node)?.into(), move |file, offset| origin(&node, file, offset)))
}

fn origin(root: &Node, file: &SourceFile, offset: usize) -> Option<Span> {
    let (path, entry) = file.documents().first()?.entry_around(offset);
    let node = path.iter().try_fold(root, |node, step| match step {
        Step::Key(key) => node.get(key),
        Step::Index(index) => node.items().get(*index),
    });
    let Some(node) = node else { return Some(root.place.key_span()) };
    let Some(within) = offset.checked_sub(entry.value.span.start).filter(|_| node.is_scalar()) else {
        return Some(node.place.key_span());
    };
    let before = &file.text[entry.value.span.start..][..within];
    let (Some(string), Some(lines)) =
        (node.as_string(), before.starts_with(b"|").then(|| before.split(|&b| b == b'\n')))
    else {
        return Some(node.place.value_span());
    };
    // The block's first line is its header.
    let lines_above = string.split_inclusive(|&byte| byte == b'\n').take(lines.count().saturating_sub(2));
    Some(node.place.file_of_string(string).at(lines_above.map(<[u8]>::len).sum()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dialect, read};

    fn document(name: &str, text: &str) -> Node {
        read(&SourceFile::new(name, text.to_owned().into()), Dialect::Kubernetes).unwrap().remove(0)
    }

    fn written_at(file: &SourceFile, word: &str) -> (String, usize, usize) {
        let location = file.at(file.text.to_str().find(word).unwrap()).location();
        (location.file, location.line, location.column)
    }

    #[test]
    fn a_value_keeps_its_line_through_a_merge_and_a_string() {
        let mut values = document("base.yaml", "z: 1\nimage:\n  tag: old\n  policy: never\n");
        let outer = document("app.yaml", "kind: App\nvalues: |\n  # comment\n\n  image:\n    tag: new\n");
        let string = outer.at("values");
        let inner = string.place.file_of_string(string.as_string().unwrap());
        values.merge(&read(&inner, Dialect::Kubernetes).unwrap()[0]);
        let file = to_source_file("values", values).unwrap();
        assert_eq!(file.text, "image:\n  policy: never\n  tag: new\nz: 1\n");
        assert_eq!(written_at(&file, "never"), ("base.yaml".into(), 4, 11));
        assert_eq!(written_at(&file, "tag"), ("app.yaml".into(), 6, 5));
        assert_eq!(written_at(&file, "new"), ("app.yaml".into(), 6, 10));
    }
}
