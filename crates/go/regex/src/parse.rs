//! Go's syntax to the engine's tree. Open groups are kept on a stack, so nesting costs no recursion.

use std::mem;

use regex_syntax::hir::{Capture, Class, ClassUnicode, Hir, Look, Repetition};

use crate::cursor::Cursor;
use crate::{Error, class};

/// Go's limit on a repetition's count, and on the product of nested counts.
const MAX_COUNT: u32 = 1000;
/// Go allows 1,000 levels, but the engine compiles by recursion, and must fit a default stack.
const MAX_HEIGHT: u32 = 250;
/// In instructions, with the ranges of classes counted too.
const MAX_SIZE: usize = 1 << 20;
const MAX_PATTERN: usize = 1 << 17;

/// The characters that the text to search may hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alphabet {
    /// Classes are cut down to ASCII, which compiles many times faster.
    Ascii,
    Unicode,
}

pub(crate) struct Parsed {
    pub tree: Hir,
    /// Each named group with its number. Go lets names repeat, so the engine is not told of them.
    pub names: Vec<(Box<[u8]>, usize)>,
    pub captures: usize,
    pub size: usize,
    /// Whether the alphabet changed the tree.
    pub narrowed: bool,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    fold_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
    ungreedy: bool,
}

struct Node {
    tree: Hir,
    height: u32,
    size: usize,
    /// The largest product of nested counts inside.
    copies: u32,
}

#[derive(Default)]
struct Group {
    capture: Option<u32>,
    outer_flags: Flags,
    alternatives: Vec<Node>,
    sequence: Vec<Node>,
}

struct Parser<'a> {
    pattern: &'a [u8],
    cursor: Cursor<'a>,
    alphabet: Alphabet,
    flags: Flags,
    group: Group,
    outer_groups: Vec<Group>,
    captures: u32,
    narrowed: bool,
    /// The sizes of all classes so far, which can be far larger than their spellings.
    class_sizes: usize,
    names: Vec<(Box<[u8]>, usize)>,
}

pub(crate) fn parse(pattern: &[u8], alphabet: Alphabet) -> Result<Parsed, Error> {
    if pattern.len() > MAX_PATTERN {
        return Err(Error::too_large(&pattern[..64]));
    }
    let mut parser = Parser {
        pattern,
        cursor: Cursor(pattern),
        alphabet,
        flags: Flags::default(),
        group: Group::default(),
        outer_groups: Vec::new(),
        captures: 0,
        narrowed: false,
        class_sizes: 0,
        names: Vec::new(),
    };
    let mut previous_repetition = None;
    while !parser.cursor.0.is_empty() {
        let start = parser.cursor;
        let repeated = parser.repetition(previous_repetition)?;
        previous_repetition = repeated.then_some(start);
        if !repeated {
            parser.item()?;
        }
    }
    if !parser.outer_groups.is_empty() {
        return Err(Error::syntax("missing closing )", pattern));
    }
    let root = mem::take(&mut parser.group).into_node();
    parser.check(&root)?;
    Ok(Parsed {
        tree: root.tree,
        size: root.size,
        captures: parser.captures as usize,
        names: parser.names,
        narrowed: parser.narrowed,
    })
}

impl Node {
    fn leaf(tree: Hir, size: usize) -> Self {
        Self { tree, height: 1, size, copies: 1 }
    }

    fn join(nodes: Vec<Self>, combine: fn(Vec<Hir>) -> Hir) -> Self {
        let height = nodes.iter().map(|node| node.height).max().unwrap_or(1) + u32::from(nodes.len() > 1);
        let size = nodes.iter().map(|node| node.size).sum::<usize>().max(1);
        let copies = nodes.iter().map(|node| node.copies).max().unwrap_or(1);
        Self { tree: combine(nodes.into_iter().map(|node| node.tree).collect()), height, size, copies }
    }
}

impl Group {
    fn end_alternative(&mut self) {
        self.alternatives.push(Node::join(mem::take(&mut self.sequence), Hir::concat));
    }

    fn into_node(mut self) -> Node {
        self.end_alternative();
        let inner = Node::join(self.alternatives, Hir::alternation);
        let Some(index) = self.capture else { return inner };
        let tree = Hir::capture(Capture { index, name: None, sub: Box::new(inner.tree) });
        Node { tree, height: inner.height + 1, size: inner.size + 2, copies: inner.copies }
    }
}

impl<'a> Parser<'a> {
    fn check(&self, node: &Node) -> Result<(), Error> {
        if node.height > MAX_HEIGHT {
            return Err(Error::syntax("expression nests too deeply", self.pattern));
        }
        if node.size.max(self.class_sizes) > MAX_SIZE { Err(Error::too_large(self.pattern)) } else { Ok(()) }
    }

    fn push(&mut self, node: Node) -> Result<(), Error> {
        self.check(&node)?;
        self.group.sequence.push(node);
        Ok(())
    }

    fn push_class(&mut self, mut class: ClassUnicode) -> Result<(), Error> {
        let size = 1 + class.ranges().len() / 4;
        self.class_sizes += size;
        if self.alphabet == Alphabet::Ascii && !class.is_ascii() {
            class.intersect(&class::range(0, 0x7f, false));
            self.narrowed = true;
        }
        self.push(Node::leaf(Hir::class(Class::Unicode(class)), size))
    }

    fn push_literal(&mut self, code: u32) -> Result<(), Error> {
        match char::from_u32(code).filter(|_| !self.flags.fold_case) {
            Some(plain) => self.push(Node::leaf(Hir::literal(plain.encode_utf8(&mut [0; 4]).as_bytes()), 1)),
            None => self.push_class(class::range(code, code, self.flags.fold_case)),
        }
    }

    /// Applies a repetition operator to the last item, if the cursor is on one.
    fn repetition(&mut self, previous: Option<Cursor<'a>>) -> Result<bool, Error> {
        let start = self.cursor;
        let signs = [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))];
        let sign = signs.into_iter().find_map(|(sign, counts)| self.cursor.eat(sign).then_some(counts));
        let Some((min, max)) = sign.or_else(|| self.cursor.counts()) else { return Ok(false) };
        let count = max.unwrap_or(min);
        if count > MAX_COUNT || min > count {
            return Err(self.cursor.error("invalid repeat count", start));
        }
        let greedy = self.cursor.eat("?") == self.flags.ungreedy;
        if let Some(previous) = previous {
            return Err(self.cursor.error("invalid nested repetition operator", previous));
        }
        let missing = || self.cursor.error("missing argument to repetition operator", start);
        let inner = self.group.sequence.pop().ok_or_else(missing)?;
        let copies = if max == Some(0) { 1 } else { inner.copies * count.max(1) };
        if copies > MAX_COUNT {
            return Err(self.cursor.error("invalid repeat count", start));
        }
        let tree = Hir::repetition(Repetition { min, max, greedy, sub: Box::new(inner.tree) });
        let size = (inner.size + 1) * count.max(1) as usize;
        self.push(Node { tree, height: inner.height + 1, size, copies })?;
        Ok(true)
    }

    fn item(&mut self) -> Result<(), Error> {
        let Flags { fold_case, multi_line, dot_matches_newline, .. } = self.flags;
        if let Some(look) = self.assertion(multi_line) {
            self.push(Node::leaf(Hir::look(look), 1))
        } else if self.cursor.0.starts_with(b"(") {
            self.open_group()
        } else if self.cursor.eat(")") {
            let outer = self.outer_groups.pop().ok_or_else(|| Error::syntax("unexpected )", self.pattern))?;
            let closed = mem::replace(&mut self.group, outer);
            self.flags = closed.outer_flags;
            self.push(closed.into_node())
        } else if self.cursor.eat("|") {
            self.group.end_alternative();
            Ok(())
        } else if self.cursor.eat(".") {
            let mut class = if dot_matches_newline { ClassUnicode::empty() } else { class::range(0x0a, 0x0a, false) };
            class.negate();
            self.push_class(class)
        } else if self.cursor.0.starts_with(b"[") {
            let class = class::bracketed(&mut self.cursor, fold_case)?;
            self.push_class(class)
        } else if let Some(class) = class::escaped(&mut self.cursor, fold_case)? {
            self.push_class(class)
        } else if self.cursor.eat(r"\Q") {
            let mut quoted = Cursor(self.cursor.until(r"\E").unwrap_or_else(|| mem::take(&mut self.cursor.0)));
            while let Some(character) = quoted.next()? {
                self.push_literal(character.into())?;
            }
            Ok(())
        } else {
            self.cursor.code_point()?.map_or(Ok(()), |code| self.push_literal(code))
        }
    }

    fn assertion(&mut self, multi_line: bool) -> Option<Look> {
        let spellings = [
            ("^", if multi_line { Look::StartLF } else { Look::Start }),
            ("$", if multi_line { Look::EndLF } else { Look::End }),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        spellings.into_iter().find_map(|(spelling, look)| self.cursor.eat(spelling).then_some(look))
    }

    /// Reads `(`, `(?P<name>`, `(?<name>`, `(?flags:` or `(?flags)`.
    fn open_group(&mut self) -> Result<(), Error> {
        let start = self.cursor;
        let outer_flags = self.flags;
        let named = matches!(start.0, [_, b'?', b'P', b'<', _, ..] | [_, b'?', b'<', _, ..]);
        let mut capture = None;
        if named || !self.cursor.eat("(?") {
            self.cursor.eat("(");
            self.captures += 1;
            capture = Some(self.captures);
        } else if !self.read_flags(start)? {
            return Ok(());
        }
        if named {
            self.cursor.until("<");
            let name = self.cursor.until(">").ok_or_else(|| Error::syntax("invalid named capture", start.0))?;
            if name.is_empty() || !name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(self.cursor.error("invalid named capture", start));
            }
            self.names.push((name.into(), self.captures as usize));
        }
        self.outer_groups.push(mem::replace(&mut self.group, Group { capture, outer_flags, ..Group::default() }));
        Ok(())
    }

    /// Sets the flags that follow `(?`, and tells whether they open a group.
    fn read_flags(&mut self, start: Cursor) -> Result<bool, Error> {
        let mut on = true;
        let mut previous = None;
        loop {
            let letter = self.cursor.next()?;
            match letter {
                Some('i') => self.flags.fold_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_matches_newline = on,
                Some('U') => self.flags.ungreedy = on,
                Some('-') if on => on = false,
                Some(end @ (':' | ')')) if previous != Some('-') => return Ok(end == ':'),
                _ => return Err(self.cursor.error("invalid or unsupported Perl syntax", start)),
            }
            previous = letter;
        }
    }
}
