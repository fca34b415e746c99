//! Lists and dicts that templates can change. No lock is held while other values are looked at.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use rutter_value::limits;

use super::budget::{Result, charge, descend, list_fits, string_fits};
use super::repr::text;
use super::values::{STEPS_PER_ITEM, check_nesting, entries, hashable, is_dict, is_list, items};

/// Python's `list`.
///
/// Templates build a list with `all = all + [one]`, which would copy all of it each time. So a list is the start of a
/// buffer, and the sum goes on in the same buffer if nothing follows there yet. A list that changes takes its own copy.
pub(crate) struct List(Mutex<Prefix>);

struct Prefix {
    buffer: Arc<Shallow<Vec<Value>>>,
    len: usize,
}

/// Python's `dict`, whose keys have all passed [`hashable`].
pub(crate) struct Dict(Shallow<IndexMap<Value, Value>>);

/// Contents that are freed on a stack that grows, since a loop can nest lists and dicts to any depth.
struct Shallow<T: Default>(Mutex<T>);

impl<T: Default> Drop for Shallow<T> {
    fn drop(&mut self) {
        limits::with_stack(usize::MAX, || drop(self.0.get_mut().map(std::mem::take)));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Prefix {
    fn new(items: Vec<Value>) -> Prefix {
        limits::spend(24 + STEPS_PER_ITEM * items.len());
        Prefix { len: items.len(), buffer: Arc::new(Shallow(Mutex::new(items))) }
    }
}

impl List {
    pub fn value(items: impl IntoIterator<Item = Value>) -> Value {
        Value::from_object(List(Mutex::new(Prefix::new(items.into_iter().collect()))))
    }

    /// A new list of these items and `more`.
    pub fn followed_by(&self, more: Vec<Value>) -> Result {
        let own = lock(&self.0);
        list_fits(own.len + more.len())?;
        let mut buffer = lock(&own.buffer.0);
        if buffer.len() > own.len {
            return Ok(List::value(buffer[..own.len].iter().cloned().chain(more)));
        }
        // The buffer grows by doubling.
        charge(16 + 2 * STEPS_PER_ITEM * more.len())?;
        buffer.extend(more);
        Ok(Value::from_object(List(Mutex::new(Prefix { buffer: own.buffer.clone(), len: buffer.len() }))))
    }

    /// Changes this list, and none that shares its buffer.
    pub fn change<T>(&self, change: impl FnOnce(&mut Vec<Value>) -> T) -> Result<T> {
        let mut own = lock(&self.0);
        if Arc::strong_count(&own.buffer) > 1 {
            let copy = lock(&own.buffer.0)[..own.len].to_vec();
            *own = Prefix::new(copy);
        }
        let Prefix { buffer, len } = &mut *own;
        let mut items = lock(&buffer.0);
        items.truncate(*len);
        let result = change(&mut items);
        *len = items.len();
        list_fits(*len)?;
        Ok(result)
    }
}

impl Dict {
    pub fn value(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let entries: IndexMap<Value, Value> = entries.into_iter().collect();
        limits::spend(32 + 10 * entries.len());
        Value::from_object(Dict(Shallow(Mutex::new(entries))))
    }

    /// As [`Dict::value`], for keys that a template chose.
    pub fn checked(entries: Vec<(Value, Value)>) -> Result {
        for (key, _) in &entries {
            hashable(key)?;
        }
        Ok(Dict::value(entries))
    }

    pub fn lock(&self) -> MutexGuard<'_, IndexMap<Value, Value>> {
        lock(&self.0.0)
    }

    pub fn entries(&self) -> IndexMap<Value, Value> {
        self.lock().clone()
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        let own = lock(&self.0);
        let index = index.as_usize().filter(|&index| index < own.len)?;
        lock(&own.buffer.0).get(index).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.0).len)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(&Value::from_dyn_object(self.clone()), f)
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        hashable(key).ok()?;
        self.lock().get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let keys: Vec<_> = self.lock().keys().cloned().collect();
        limits::spend(keys.len());
        Enumerator::Values(keys)
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.lock().len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(&Value::from_dyn_object(self.clone()), f)
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("list")
    }
}

impl fmt::Debug for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("dict")
    }
}

/// A formatter has no way to fail; Python prints the same for a list within itself.
fn show(value: &Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(&text(value).unwrap_or_else(|_| "[...]".into()))
}

/// Brings what minijinja made under the limits. Its lists, which may be lazy and of any length, become [`List`]s.
pub(crate) fn adopt(value: Value) -> Result {
    if let Some(text) = value.as_str() {
        string_fits(text.len())?;
    } else if is_foreign_list(&value) {
        let members = items(&value)?.into_iter().map(|member| descend(|| adopt(member)));
        return members.collect::<Result<Vec<_>>>().map(List::value);
    }
    check_nesting(&value)?;
    Ok(value)
}

fn is_foreign_list(value: &Value) -> bool {
    // A pair that `groupby` made would lose its attributes.
    let is_group = || value.get_attr("grouper").is_ok_and(|grouper| !grouper.is_undefined());
    is_list(value) && !value.is_tuple() && value.downcast_object_ref::<List>().is_none() && !is_group()
}

/// A copy whose lists and dicts are new, with `leaf` applied to everything else.
pub(crate) fn map_leaves(value: &Value, leaf: &mut dyn FnMut(&Value) -> Result) -> Result {
    descend(|| {
        if is_dict(value) {
            let copies = entries(value)?.into_iter().map(|(key, value)| Ok((key, map_leaves(&value, leaf)?)));
            copies.collect::<Result<Vec<_>>>().map(Dict::value)
        } else if is_list(value) {
            items(value)?.iter().map(|item| map_leaves(item, leaf)).collect::<Result<Vec<_>>>().map(List::value)
        } else {
            leaf(value)
        }
    })
}
