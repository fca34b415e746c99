//! Hides the values of Secrets, in the Secrets themselves and wherever they were copied.

use rutter_report::Secrets as KnownSecrets;
use rutter_value::limits::with_stack;
use rutter_value::{Data, Text};

const MASK: &str = "(masked)";
const VALUE_FIELDS: [&str; 2] = ["data", "stringData"];
const OTHER_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Secrets {
    #[default]
    Masked,
    Shown,
}

/// `None` inside if secrets are shown.
#[derive(Clone, Default)]
pub(crate) struct Mask(Option<KnownSecrets>);

/// Whether a map is a Secret, at any depth of an object, and has values under this key. A wrong indent can put them under
/// any key, so only Kubernetes' other fields are exempt.
pub(crate) fn holds_secrets(map: &Data, key: &Text) -> bool {
    let kind = map.get("kind").and_then(Data::as_text);
    let has_values = || VALUE_FIELDS.iter().any(|field| map.get(field).is_some());
    kind.is_some_and(|kind| kind == "Secret" && has_values() || kind == "SecretList")
        && !OTHER_FIELDS.iter().any(|field| key == *field)
}

impl Mask {
    pub fn new(secrets: Secrets) -> Mask {
        Mask((secrets == Secrets::Masked).then(KnownSecrets::default))
    }

    /// A mask that knows these values from the start.
    pub fn knowing(secrets: Secrets, known: &KnownSecrets) -> Mask {
        Mask((secrets == Secrets::Masked).then(|| known.clone()))
    }

    pub fn hides(&self) -> bool {
        self.0.is_some()
    }

    pub fn merge(&mut self, other: Mask) {
        if let Some((own, other)) = self.0.as_mut().zip(other.0) {
            own.merge(other);
        }
    }

    /// Learns the values of the Secrets in some documents.
    pub fn learn(&mut self, documents: &[Text]) {
        let Some(known) = &mut self.0 else { return };
        documents.iter().flat_map(rutter_kube::secrets::find).for_each(|value| value.add_to(known));
    }

    pub fn string(&self, string: &str) -> String {
        self.0.as_ref().map_or_else(|| string.to_owned(), |known| known.mask(string))
    }

    /// The lines of a string, as `split_inclusive` gives them. A secret that spans several is masked in each.
    pub fn lines(&self, string: &str) -> Vec<String> {
        let Some(known) = self.0.as_ref().filter(|known| !known.is_empty()) else {
            return string.split_inclusive('\n').map(str::to_owned).collect();
        };
        let starred = known.mask_in_place(string);
        let mut starred = starred.chars();
        let mut mask_line = |line: &str| {
            let (mut masked, mut is_in_secret) = (String::new(), false);
            for (own, shown) in line.chars().zip(&mut starred) {
                let was_in_secret = is_in_secret;
                is_in_secret = own != '\n' && shown == '*' && (own != '*' || was_in_secret);
                match (is_in_secret, was_in_secret) {
                    (false, _) => masked.push(own),
                    (true, false) => masked += KnownSecrets::MASK,
                    (true, true) => {}
                }
            }
            masked
        };
        string.split_inclusive('\n').map(&mut mask_line).collect()
    }

    /// Masks a field's value. The keys directly below a Secret's `data` stay.
    pub fn value(&self, value: &mut Data, depth_in_secret: Option<usize>) {
        if self.hides() {
            self.mask(value, depth_in_secret, 0);
        }
    }

    fn mask(&self, value: &mut Data, depth_in_secret: Option<usize>, depth: usize) {
        with_stack(depth, || match (&mut *value, depth_in_secret) {
            (Data::Null, _) => {}
            (Data::Map(entries), Some(0)) => entries.values_mut().for_each(|each| self.mask(each, Some(1), depth + 1)),
            (_, Some(_)) => *value = Data::Str(MASK.into()),
            (Data::List(items), None) => items.iter_mut().for_each(|item| self.mask(item, None, depth + 1)),
            (Data::Map(_), None) => {
                let keys = value.as_map().into_iter().flat_map(|entries| entries.keys());
                let are_secret = Vec::from_iter(keys.map(|key| holds_secrets(value, key)));
                let entries = std::mem::take(value).into_map().unwrap_or_default().into_iter().zip(are_secret);
                let masked = entries.map(|((key, mut inner), is_secret)| {
                    self.mask(&mut inner, is_secret.then_some(0), depth + 1);
                    (self.changed(&key.to_str()).unwrap_or(key), inner)
                });
                *value = Data::Map(masked.collect());
            }
            (Data::Str(text), None) => *text = self.changed(&text.to_str()).unwrap_or_else(|| text.clone()),
            (Data::Int(number), None) => {
                if let Some(masked) = self.changed(&number.to_string()) {
                    *value = Data::Str(masked);
                }
            }
            (Data::Bool(_) | Data::Float(_), None) => {}
        });
    }

    fn changed(&self, string: &str) -> Option<Text> {
        let masked = self.0.as_ref().filter(|known| !known.is_empty())?.mask(string);
        (masked != string).then(|| masked.into())
    }
}
