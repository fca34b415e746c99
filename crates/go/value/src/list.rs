use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use crate::changes::Serial;
use crate::heap::{self, Clear};
use crate::{Value, limits};

const STEPS_PER_LIST: usize = 10;
const STEPS_PER_ITEM: usize = 3;

/// A Go slice type.
#[derive(Debug, PartialEq, Eq)]
pub struct ListType {
    pub name: &'static str,
    /// The name of the items' type.
    pub item: &'static str,
}

impl ListType {
    pub const ANY: &ListType = &ListType { name: "[]interface {}", item: "interface {}" };
    pub const STRING: &ListType = &ListType { name: "[]string", item: "string" };
    pub const INT: &ListType = &ListType { name: "[]int", item: "int" };

    /// Whether the items are `interface {}`.
    #[inline]
    pub fn holds_any(&self) -> bool {
        self.item == ListType::ANY.item
    }
}

/// A Go slice: a window on items that its clones and sub-slices share.
#[derive(Clone)]
pub struct List {
    storage: Rc<Storage>,
    start: u32,
    len: u32,
}

struct Storage {
    ty: &'static ListType,
    nil: bool,
    /// How many items it was made with; later ones belong to the lists that appended them.
    built: u32,
    serial: Serial,
    suspected: Cell<bool>,
    items: RefCell<Vec<Value>>,
}

impl List {
    /// A `[]interface {}`.
    pub fn new(items: Vec<Value>) -> List {
        List::typed(ListType::ANY, items)
    }

    pub fn typed(ty: &'static ListType, items: Vec<Value>) -> List {
        List::build(ty, false, items)
    }

    pub fn nil(ty: &'static ListType) -> List {
        List::build(ty, true, Vec::new())
    }

    fn build(ty: &'static ListType, nil: bool, items: Vec<Value>) -> List {
        limits::spend(STEPS_PER_LIST + items.capacity() * STEPS_PER_ITEM);
        let len = items.len() as u32;
        let items = RefCell::new(items);
        let storage = Storage { ty, nil, built: len, serial: Serial::take(), suspected: Cell::new(false), items };
        List { storage: Rc::new(storage), start: 0, len }
    }

    pub(crate) fn serial(&self) -> Serial {
        self.storage.serial
    }

    /// Whether nothing else shares its items, and [`List::reslice`] could reach no others.
    pub(crate) fn is_sole_and_whole(&self) -> bool {
        Rc::strong_count(&self.storage) == 1 && !self.is_nil() && self.window() == (0..self.storage.built as usize)
    }

    /// Looks at the items without cloning them.
    pub(crate) fn try_for_each(&self, look: impl FnMut(&Value) -> Option<()>) -> Option<()> {
        self.storage.items.borrow().get(self.window())?.iter().try_for_each(look)
    }

    #[inline]
    pub fn ty(&self) -> &'static ListType {
        self.storage.ty
    }

    pub fn is_nil(&self) -> bool {
        self.storage.nil
    }

    /// Equal for lists that are the same window on the same items, while they live.
    pub fn identity(&self) -> (usize, Range<usize>) {
        (Rc::as_ptr(&self.storage) as usize, self.window())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.storage.items.borrow().get(self.window())?.get(index).cloned()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + '_ {
        limits::spend(self.len());
        (0..self.len()).map(|index| self.get(index).unwrap_or(Value::Nil))
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.iter().collect()
    }

    /// A sub-slice that shares the items, or `None` if the range is outside the list.
    pub fn slice(&self, range: Range<usize>) -> Option<List> {
        (range.start <= range.end && range.end <= self.len()).then(|| List {
            storage: self.storage.clone(),
            start: self.start + range.start as u32,
            len: range.len() as u32,
        })
    }

    /// Like [`List::slice`], but as in Go the range may reach into the rest of the list that this one was cut from.
    pub fn reslice(&self, range: Range<usize>) -> Option<List> {
        List { len: self.len.max(self.storage.built.saturating_sub(self.start)), ..self.clone() }.slice(range)
    }

    /// A `[]interface {}` with one more item. It acts as a copy, but grows in place where no other list would see
    /// the difference, so that appending in a loop takes linear time.
    #[must_use]
    pub fn appended(&self, item: Value) -> List {
        let storage = &self.storage;
        if storage.nil || storage.ty != ListType::ANY || self.window().end != storage.items.borrow().len() {
            return self.iter().chain([item]).collect();
        }
        if item.is_container() && !storage.suspected.get() {
            storage.suspected.set(heap::suspect(Rc::<Storage>::downgrade(storage)));
        }
        limits::spend(2 * STEPS_PER_ITEM);
        storage.items.borrow_mut().push(item);
        List { len: self.len + 1, ..self.clone() }
    }

    /// Sorts a `[]string` in place, for every list that shares it.
    pub fn sort_strings(&self) {
        limits::spend(self.len() * self.len().checked_ilog2().unwrap_or(0) as usize);
        self.storage.serial.note_write();
        if let Some(items) = self.storage.items.borrow_mut().get_mut(self.window()) {
            items.sort_unstable_by(|a, b| a.as_text().cmp(&b.as_text()));
        }
    }

    #[inline]
    fn window(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> List {
        List::new(items.into_iter().collect())
    }
}

impl Clear for Storage {
    fn clear(&self) {
        heap::drop_contents(self.items.take());
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.clear();
    }
}
