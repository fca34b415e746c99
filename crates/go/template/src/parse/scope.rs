use rustc_hash::FxHashMap;

/// The variables that are declared at a point of the source, each found in constant time.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// A name's number, and the height of its latest declaration (0 for none).
    names: FxHashMap<&'a [u8], (u32, usize)>,
    /// Each declaration, with the height that its name had before.
    stack: Vec<(&'a [u8], usize)>,
    /// Declarations up to this height are outside the definition being read.
    pub floor: usize,
}

impl<'a> Scope<'a> {
    pub fn declare(&mut self, name: &'a [u8]) -> u32 {
        if name == b"$" {
            return 0;
        }
        let next = self.names.len() as u32 + 1;
        let (number, height) = self.names.entry(name).or_insert((next, 0));
        self.stack.push((name, *height));
        *height = self.stack.len();
        *number
    }

    pub fn find(&self, name: &[u8]) -> Option<u32> {
        if name == b"$" {
            return Some(0);
        }
        self.names.get(name).filter(|(_, height)| *height > self.floor).map(|(number, _)| *number)
    }

    pub fn height(&self) -> usize {
        self.stack.len()
    }

    pub fn unwind(&mut self, height: usize) {
        for (name, before) in self.stack.drain(height..).rev() {
            self.names.entry(name).and_modify(|entry| entry.1 = before);
        }
    }
}
