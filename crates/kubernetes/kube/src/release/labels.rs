//! Finds objects by their labels, without looking at each of them for each selector.

use std::borrow::Cow;
use std::cell::OnceCell;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::field::Field;
use crate::object::Object;
use crate::relations::label_of;

/// An object, with the part of it that has the `metadata.labels`: itself, or its template for pods.
pub(super) type Labelled<'a, 'n> = (&'a Object<'n>, Field<'n>);

/// The namespace, a label's key, and its value or else any.
type Key<'n> = (&'n str, Cow<'n, str>, Option<Cow<'n, str>>);

pub(super) struct LabelIndex<'a, 'n>(FxHashMap<Key<'n>, Vec<Labelled<'a, 'n>>>);

impl<'a, 'n> LabelIndex<'a, 'n> {
    pub fn new(all: impl Iterator<Item = Labelled<'a, 'n>>) -> LabelIndex<'a, 'n> {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (object, holder) in all {
            for label in holder.get("metadata.labels").map(Field::entries).unwrap_or_default() {
                for value in [Some(label.spelling()), None] {
                    index.entry((object.namespace, label.name(), value)).or_default().push((object, holder));
                }
            }
        }
        LabelIndex(index)
    }

    fn list(&self, key: Key<'n>) -> &[Labelled<'a, 'n>] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    /// For each label, the objects that have it. The shortest list comes first.
    fn lists(&self, namespace: &'n str, wanted: &[Field<'n>]) -> Vec<&[Labelled<'a, 'n>]> {
        let mut lists: Vec<_> =
            wanted.iter().map(|label| self.list((namespace, label.name(), Some(label.spelling())))).collect();
        lists.sort_by_key(|list| list.len());
        lists
    }

    /// The objects that have all these labels. An empty selector finds none.
    pub fn matching(&self, namespace: &'n str, wanted: &[Field<'n>]) -> Vec<Labelled<'a, 'n>> {
        let rarest = self.lists(namespace, wanted).first().copied().unwrap_or_default();
        rarest.iter().copied().filter(|(_, holder)| unmet(wanted, *holder).next().is_none()).collect()
    }

    /// An object that lacks just one of these labels, and that label. If there is only one, the object has its key.
    pub fn near_miss(&self, namespace: &'n str, wanted: &[Field<'n>]) -> Option<(Field<'n>, Field<'n>)> {
        let lists = match wanted {
            [only] => vec![self.list((namespace, only.name(), None))],
            _ => self.lists(namespace, wanted),
        };
        // What lacks only one label has one of any two.
        lists.into_iter().take(2).flatten().find_map(|&(_, holder)| {
            let mut lacking = unmet(wanted, holder);
            lacking.next().filter(|_| lacking.next().is_none()).map(|label| (holder, label))
        })
    }
}

/// The files in ConfigMaps that describe a pod, which a program of the release starts by itself.
pub(super) struct PodFiles<'a, 'n> {
    objects: &'a [Object<'n>],
    /// The key and the value of each of their lines.
    entries: OnceCell<FxHashSet<(&'n str, &'n str)>>,
}

impl<'a, 'n> PodFiles<'a, 'n> {
    pub fn new(objects: &'a [Object<'n>]) -> PodFiles<'a, 'n> {
        PodFiles { objects, entries: OnceCell::new() }
    }

    pub fn has(&self, label: Field) -> bool {
        const POD: &str = "kind: Pod";
        let entries = self.entries.get_or_init(|| {
            let data = self.objects.iter().filter(|object| object.is("ConfigMap")).filter_map(|it| it.root.get("data"));
            let files = data.flat_map(Field::texts).filter(|text| memmem::find(text, POD.as_bytes()).is_some());
            let files = files.filter_map(|text| str::from_utf8(text).ok());
            let files = files.filter(|text| text.lines().any(|line| line.trim() == POD));
            let bare = |text: &'n str| text.trim().trim_matches(['"', '\'']);
            let entries = files.flat_map(str::lines).filter_map(|line| line.split_once(": "));
            entries.map(|(key, value)| (bare(key), bare(value))).collect()
        });
        entries.contains(&(&*label.name(), &*label.spelling()))
    }
}

fn unmet<'n>(wanted: &[Field<'n>], holder: Field<'n>) -> impl Iterator<Item = Field<'n>> {
    let is_met =
        move |label: &Field| label_of(holder, &label.name()).is_some_and(|own| own.spelling() == label.spelling());
    wanted.iter().copied().filter(move |label| !is_met(label))
}
