//! Applies a verb to a value, and to each part of a composite one.

use crate::limits::{self, Exceeded};
use crate::{Blob, Kind, List, Map, Object, Value};

/// The flags, width and precision of one directive.
#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// `%+v`
    pub field_names: bool,
    /// `%#v`
    pub go_syntax: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

pub(super) struct Printer<'a> {
    pub out: &'a mut Vec<u8>,
    pub spec: Spec,
    start: usize,
    depth: usize,
    /// Go calls no `String` method on an unexported field, or while it reports a bad verb.
    without_methods: bool,
}

type Printed = Result<(), Exceeded>;

/// Go prints where a nested pointer points, which differs from run to run.
const SOME_ADDRESS: u64 = 0xc0_0010_0000;

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Printer<'a> {
        Printer { start: out.len(), out, spec: Spec::default(), depth: 0, without_methods: false }
    }

    #[inline]
    pub fn write(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    pub fn operand(&mut self, value: &Value, verb: char) -> Printed {
        match verb {
            'T' | 'v' if value.is_nil() => self.pad(b"<nil>"),
            'T' => _ = self.string(value.type_name().as_bytes(), 's'),
            'p' if matches!(value.kind(), Kind::Map | Kind::Slice | Kind::Pointer) => self.address('x'),
            _ if value.is_nil() || matches!(verb, 'p' | 'w') => self.bad_verb(value, verb)?,
            _ => self.value(value, verb)?,
        }
        limits::string_fits(self.out.len() - self.start)
    }

    fn value(&mut self, value: &Value, verb: char) -> Printed {
        let fitted = match value {
            Value::Missing | Value::Nil => {
                self.write(if self.spec.go_syntax { "interface {}(nil)" } else { "<nil>" });
                true
            }
            Value::Bytes(blob) => return self.bytes(blob, verb),
            Value::List(list) => return self.list(list, verb),
            Value::Map(map) => return self.map(map, verb),
            Value::Object(object) => return self.object(value, object.as_ref(), verb),
            scalar => self.scalar(scalar, verb),
        };
        if fitted { Ok(()) } else { self.bad_verb(value, verb) }
    }

    fn nested(&mut self, value: &Value, verb: char) -> Printed {
        limits::charge(4)?;
        self.depth += 1;
        limits::descend(self.depth, || self.value(value, verb))?;
        self.depth -= 1;
        limits::string_fits(self.out.len() - self.start)
    }

    fn bad_verb(&mut self, value: &Value, verb: char) -> Printed {
        self.write(format!("%!{verb}({}", value.type_name()));
        if !value.is_nil() {
            self.write("=");
            let outer = (std::mem::replace(&mut self.without_methods, true), std::mem::take(&mut self.depth));
            self.value(value, 'v')?;
            (self.without_methods, self.depth) = outer;
        }
        self.write(")");
        Ok(())
    }

    /// Writes items between the brackets of their kind, or as a Go literal for `%#v`.
    fn composite<T>(
        &mut self,
        (type_name, is_nil): (&str, bool),
        (open, close): (&str, &str),
        items: impl IntoIterator<Item = T>,
        mut item: impl FnMut(&mut Self, T) -> Printed,
    ) -> Printed {
        let (open, separator, close) = match (self.spec.go_syntax, is_nil) {
            (true, true) => ("(nil", "", ")"),
            (true, false) => ("{", ", ", "}"),
            (false, _) => (open, " ", close),
        };
        self.write(if self.spec.go_syntax { type_name } else { "" });
        self.write(open);
        for (index, each) in items.into_iter().enumerate() {
            self.write(if index > 0 { separator } else { "" });
            item(self, each)?;
        }
        self.write(close);
        Ok(())
    }

    fn bytes(&mut self, blob: &Blob, verb: char) -> Printed {
        if matches!(verb, 's' | 'q' | 'x' | 'X') {
            self.string(blob.bytes(), verb);
            return Ok(());
        }
        let ty = (if self.depth == 0 { "[]byte" } else { "[]uint8" }, blob.is_nil());
        self.composite(ty, ("[", "]"), blob.bytes().iter(), |printer, byte| printer.nested(&Value::Uint8(*byte), verb))
    }

    fn list(&mut self, list: &List, verb: char) -> Printed {
        self.composite((list.ty().name, list.is_nil()), ("[", "]"), list.iter(), |printer, item| {
            printer.nested(&item, verb)
        })
    }

    fn map(&mut self, map: &Map, verb: char) -> Printed {
        self.composite((map.ty().name, map.is_nil()), ("map[", "]"), map.sorted(), |printer, (key, value)| {
            printer.nested(&Value::Str(key), verb)?;
            printer.write(":");
            printer.nested(&value, verb)
        })
    }

    fn object(&mut self, value: &Value, object: &dyn Object, verb: char) -> Printed {
        let wants_string = matches!(verb, 'v' | 's' | 'x' | 'X' | 'q') && !self.spec.go_syntax && !self.without_methods;
        if wants_string && let Some(text) = object.string() {
            self.string(&text, verb);
            return Ok(());
        }
        if let Some(scalar) = object.scalar() {
            return if self.scalar(&scalar, verb) { Ok(()) } else { self.bad_verb(value, verb) };
        }
        if object.kind() == Kind::Pointer {
            if self.depth > 0 {
                if !matches!(verb, 'v' | 'b' | 'o' | 'd' | 'x' | 'X') {
                    return self.bad_verb(value, verb);
                }
                self.address(if verb == 'v' { 'x' } else { verb });
                return Ok(());
            }
            self.write("&");
        }
        let ty = (object.type_name().trim_start_matches('*'), false);
        self.composite(ty, ("{", "}"), object.field_names(), |printer, name| {
            if printer.spec.field_names || printer.spec.go_syntax {
                printer.write(format!("{name}:"));
            }
            let outer = printer.without_methods;
            printer.without_methods |= name.starts_with(char::is_lowercase);
            let field = object.field(name).unwrap_or_default();
            let copy = if let Value::Object(inner) = &field { inner.by_value() } else { None };
            printer.nested(&copy.unwrap_or(field), verb)?;
            printer.without_methods = outer;
            Ok(())
        })
    }

    fn address(&mut self, verb: char) {
        let outer = self.spec;
        self.spec.sharp = verb == 'x';
        self.scalar(&Value::Uint64(SOME_ADDRESS), verb);
        self.spec = outer;
    }
}
