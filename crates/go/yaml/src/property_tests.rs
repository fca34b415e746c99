//! Seeded properties. They live inside the crate to compare the short cut with the full parser.

use fastrand::Rng;
use rutter_value::json;

use super::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "kind", "Kind", "b c", "1", "-2.5", "0x1F", "~", "y", ".nan", "<<", "é", "😀", " ", "  ", "\n", "\n", "\n  ", "\n    ",
    ": ", ":", ":\n", "- ", "-", "? ", "#", " # c", ",", "[", "]", "{", "}", "[]", "{}", "'", "\"", "\\", "\\n", "|", "|-\n", ">+\n",
    "|2\n", "&x ", "*x", "!!str ", "!", "%", "---", "...", "\t", "word word word word word word word word word word word",
    "\r\n", "\u{2028}",
];

fn piece(rng: &mut Rng) -> &'static str {
    PIECES[rng.usize(..PIECES.len())]
}

fn text(rng: &mut Rng) -> Text {
    let len = [1, 1, 1, 2, 6][rng.usize(..5)];
    (0..len).map(|_| piece(rng)).collect::<String>().replace("<<", "<").into()
}

fn data(rng: &mut Rng, depth: usize) -> Data {
    match rng.usize(if depth == 0 {
        6..9
    } else if depth < 4 {
        0..9
    } else {
        0..6
    }) {
        0 => [Data::Null, Data::Bool(true), Data::Bool(false)][rng.usize(..3)].clone(),
        1 => Data::Float(f64::from(rng.i32(..)) / [1.0, 8.0, 1e12, 1e-12][rng.usize(..4)]),
        2..6 => Data::Str(text(rng)),
        6 => Data::List((0..rng.usize(..4)).map(|_| data(rng, depth + 1)).collect()),
        _ => Data::Map((0..rng.usize(..4)).map(|_| (text(rng), data(rng, depth + 1))).collect()),
    }
}

/// A written document with a few edits.
fn mutant(rng: &mut Rng) -> Text {
    let value = data(rng, 0).to_value();
    let written = [write(&value).ok(), write_pretty(&value).ok(), json::encode(&value, json::Style::Pretty).ok()];
    let mut bytes = written[rng.usize(..3)].clone().unwrap();
    for _ in 0..rng.usize(..4) {
        let at = rng.usize(..=bytes.len());
        let end = bytes.len().min(at + rng.usize(..3));
        bytes.splice(at..end, piece(rng).bytes());
    }
    bytes.into()
}

fn read_in_full(text: &Text, options: Options) -> Result<Data, Error> {
    let input = Input::new(text)?;
    Parser::new(&input).document()?.map_or(Ok(Data::Null), |tape| decode::decode(&input, &tape, options))
}

#[test]
fn what_is_written_reads_back() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..3000 {
        let original = data(rng, 0);
        let value = original.to_value();
        let yaml = Text::from(write(&value).unwrap());
        assert_eq!(read(&yaml).as_ref(), Ok(&original), "{yaml:?}");
        let json = Text::from(json::encode(&value, json::Style::Pretty).unwrap());
        assert_eq!(json::decode(&json).as_ref(), Ok(&original), "{json:?}");
    }
}

#[test]
fn short_cuts_agree_with_the_full_parser() {
    let rng = &mut Rng::with_seed(2);
    let options = Options { strict: false, keep_integers: true };
    let mut short_cuts = 0;
    for _ in 0..20_000 {
        let text = mutant(rng);
        short_cuts += usize::from(syntax::everyday(&Input::new(&text).unwrap(), None).is_some());
        let mut full = read_in_full(&text, options);
        assert_eq!(read_with(&text, options), full, "{text:?}");
        let nodes = nodes_in_full(&Input::new(&text).unwrap());
        assert_eq!(format!("{:?}", read_nodes(&text)), format!("{nodes:?}"), "{text:?}");
        assert_eq!(read_valid_nodes(&text).is_ok(), full.is_ok() && nodes.is_ok(), "{text:?}");
        if let Ok(Data::Map(entries)) = &mut full {
            entries.retain(|key, _| key.eq_ignore_ascii_case(b"kind"));
        }
        assert_eq!(read_keys(&text, &["kind"]), full, "{text:?}");
    }
    assert!(short_cuts > 5000, "{short_cuts}");
}

#[test]
fn any_bytes_give_positions_inside_the_text() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..20_000 {
        let mut bytes: Vec<u8> = (0..rng.usize(..12)).flat_map(|_| piece(rng).bytes()).collect();
        if rng.u8(..8) == 0 {
            bytes.insert(rng.usize(..=bytes.len()), rng.u8(..));
        }
        let text = Text::from(bytes);
        let ends = [
            read_nodes(&text).map_or_else(|error| error.offset(), |nodes| nodes.last().map_or(0, |node| node.span.end)),
            read_with(&text, Options { strict: true, keep_integers: false }).map_or_else(|error| error.offset(), |_| 0),
            json::decode(&text).map_or_else(|error| error.offset(), |_| 0),
        ];
        assert!(ends.iter().all(|&end| end <= text.len()), "{text:?}");
        assert_eq!(read(&text), read_in_full(&text, Options::default()), "{text:?}");
    }
}
