//! Reads only some parts of a large document. The whole is checked first, which is many times quicker than building it.

use rutter_value::{Data, Text};

use crate::expansion::Expansion;
use crate::syntax::{self, Input, Shape, Tape};
use crate::{Error, Node, Options, decode, node};

/// A document that is known to be valid.
pub struct Skim {
    input: Input<'static>,
    tape: Tape,
    options: Options,
}

/// A node of a [`Skim`].
#[derive(Clone, Copy)]
pub struct Part(usize);

impl Skim {
    pub const ROOT: Part = Part(0);

    /// `None` if the text is invalid or uses rare syntax, such as anchors. [`read_with`](crate::read_with) then decides.
    pub fn new(text: &Text, options: Options) -> Option<Skim> {
        let input = Input::new(text).ok().filter(|_| !options.strict)?.into_owned();
        Some(Skim { tape: syntax::everyday_whole(&input)?, input, options })
    }

    /// Builds a part, with null in place of the maps and lists that lie `depth` levels below it.
    pub fn read_to_depth(&self, part: Part, depth: usize) -> Data {
        decode::part(&self.input, &self.tape, self.options, part.0, depth).unwrap_or_default()
    }

    pub fn read(&self, part: Part) -> Data {
        self.read_to_depth(part, usize::MAX)
    }

    /// The document with its positions, as [`read_valid_nodes`](crate::read_valid_nodes) gives it.
    pub fn node(&self) -> Result<Node, Error> {
        node::build(&self.input, &self.tape, &mut Expansion::default())
    }

    /// The entries of a map, with any repeated key. `None` for another node, or if a key is no plain string.
    pub fn entries(&self, part: Part) -> Option<Vec<(Text, Part)>> {
        let entry = |(key, value)| {
            let key = self.read_to_depth(Part(key), 0).as_text().filter(|key| *key != "<<")?.clone();
            Some((key, Part(value)))
        };
        (self.tape.items[part.0].shape == Shape::Mapping).then(|| self.tape.entries(part.0).map(entry).collect())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_what_the_whole_has() {
        let text = Text::from("a:\n  b: [1, {c: 2}]\n  d: |\n    e\nf: 'g'\n");
        let (skim, whole) = (Skim::new(&text, Options::default()).unwrap(), crate::read(&text).unwrap());
        let entries = skim.entries(Skim::ROOT).unwrap();
        assert_eq!(entries.len(), 2);
        entries.into_iter().for_each(|(key, part)| assert_eq!(Some(&skim.read(part)), whole.get(key)));
        assert_eq!(format!("{:?}", [skim.node().unwrap()]), format!("{:?}", crate::read_valid_nodes(&text).unwrap()));
        assert_eq!(skim.read_to_depth(Skim::ROOT, 1), crate::read(&"{a: null, f: g}".into()).unwrap());
    }

    #[test]
    fn what_needs_the_whole_document_is_declined() {
        for text in ["a: &x 1\nb: *x\n", "a: .inf\n", "a: [\n", "a: 1\n---\nb: 2\n"] {
            assert!(Skim::new(&text.into(), Options::default()).is_none(), "{text}");
        }
        assert!(Skim::new(&"1: a\n".into(), Options::default()).is_none_or(|skim| skim.entries(Skim::ROOT).is_none()));
    }
}
