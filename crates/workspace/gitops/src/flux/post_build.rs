//! `postBuild`: the variables of a Kustomization, and their substitution.

use std::collections::HashMap;

use rutter_manifest::{Dialect, Node, Place, Value, read, to_yaml};
use rutter_report::SourceFile;

use super::expand::expand;
use crate::follow::Context;
use crate::referents::{Reference, Stop};
use crate::{Gap, GapKind};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub(super) struct Variables {
    values: HashMap<String, Node>,
    is_active: bool,
    /// An object that holds variables is missing, so any variable may be defined in the cluster.
    is_incomplete: bool,
    refuses_undefined: bool,
}

impl Variables {
    pub fn wait_for(declaration: &Node, context: &Context) -> Result<(), Stop> {
        let mut fields = declaration.at("spec.postBuild.substituteFrom").items().iter();
        fields.try_for_each(|field| context.referents.find(&Reference::of(field, declaration)).map(drop))
    }

    /// Call [`Variables::wait_for`] first. A Kustomization may have applied its own ConfigMap in an earlier run, so its
    /// `objects` count too.
    pub fn read(
        declaration: &Node,
        objects: &[Node],
        context: &Context,
        gaps: &mut Vec<Gap>,
    ) -> Result<Variables, Gap> {
        let settings = declaration.at("spec.postBuild");
        let (mut maps, mut is_incomplete) = (Vec::new(), false);
        for field in settings.at("substituteFrom").items() {
            let reference = Reference::of(field, declaration);
            let is_it = |it: &&Node| {
                (&*it.kind(), &*it.namespace(), &*it.name()) == (&reference.kind, &reference.namespace, &reference.name)
            };
            match context.referents.find(&reference).ok().flatten().or_else(|| objects.iter().find(is_it)) {
                Some(holder) => maps.push(holder.data()),
                None if field.at("optional").is_true() => {}
                None => {
                    gaps.push(reference.missing(&field.place));
                    is_incomplete = true;
                }
            }
        }
        let mut values = HashMap::new();
        for (name, value) in maps.iter().chain([settings.at("substitute")]).flat_map(Node::entries) {
            let name = name.to_string();
            if name.starts_with(|it: char| it.is_ascii_digit())
                || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            {
                return Err(Gap::failure(
                    value,
                    format!("{name:?} is no name of a variable: use letters, digits and `_`"),
                ));
            }
            values.insert(name, Node::string(value.text().replace('\n', ""), &value.place));
        }
        let is_active = !values.is_empty() || is_incomplete || settings.at("substituteStrategy").text() == "Always";
        let refuses_undefined = context.flux.is_none_or(|flux| flux.refuses_undefined_variables());
        Ok(Variables { values, is_active, is_incomplete, refuses_undefined })
    }

    pub fn substitute(&self, object: &mut Node, gaps: &mut Vec<Gap>) -> Result<(), Gap> {
        if !self.is_active || object.annotation(OPT_OUT) == "disabled" || object.label(OPT_OUT) == "disabled" {
            return Ok(());
        }
        self.substitute_within(object, gaps)
    }

    fn substitute_within(&self, node: &mut Node, gaps: &mut Vec<Gap>) -> Result<(), Gap> {
        if node.as_string().is_some_and(|text| text.contains(&b'$')) {
            *node = self.substituted(node, gaps)?;
            return Ok(());
        }
        if node.entries().any(|(key, _)| key.contains(&b'$')) {
            let mut entries = rutter_manifest::Map::default();
            for (key, value) in node.entries() {
                let key =
                    self.substituted(&Node::string(key.clone(), &Place::at(&value.place.file, value.place.key)), gaps)?;
                entries.insert(key.text().into_owned().into(), value.clone());
            }
            node.value = Value::Map(entries);
        }
        node.children_mut().try_for_each(|child| self.substitute_within(child, gaps))
    }

    /// Flux substitutes in the object's YAML, and reads that again. So a string that needs no quotes may become a number.
    fn substituted(&self, string: &Node, gaps: &mut Vec<Gap>) -> Result<Node, Gap> {
        let text = string.text();
        let (mut place, mut undefined) = (string.place.clone(), None);
        let mut lookup = |name: &str, has_default: bool| match self.values.get(name) {
            Some(value) => {
                if value.place.is_stand_in()
                    || text.strip_suffix('}').is_some_and(|it| it.starts_with("${") && !it.contains('}'))
                {
                    place = value.place.clone();
                }
                value.text().into_owned()
            }
            None if has_default || !self.is_incomplete && !self.refuses_undefined => String::new(),
            None => {
                undefined.get_or_insert_with(|| name.to_owned());
                place = Place::of_stand_in();
                format!("unknown-{}", name.to_lowercase().replace('_', "-"))
            }
        };
        let mut entry = Node::map(&string.place);
        entry.set("value", string.clone());
        let yaml = expand(&String::from_utf8_lossy(&to_yaml(&entry)?), &mut lookup)
            .map_err(|cause| Gap::failure(string, cause))?;
        if let Some(name) = undefined.filter(|_| !self.is_incomplete) {
            gaps.push(GapKind::Variable.at(&string.place, format!("the variable {name} is not defined")));
        }
        // The error would quote the value, which may be a secret.
        let documents = read(&SourceFile::new("", yaml.into()), Dialect::Kubernetes);
        let documents =
            documents.map_err(|_| Gap::failure(string, "with its variables substituted, this is no valid YAML"))?;
        Ok(Node::of_data(&documents.first().map(|entry| entry.at("value").to_data()).unwrap_or_default(), &place))
    }
}
