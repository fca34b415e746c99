//! Finds the images in one object. Kubernetes' own kinds have theirs in containers and volumes. A custom resource's
//! schema is unknown, so there the names of the fields tell. All else is only a mention.

use std::collections::HashSet;
use std::ops::Range;

use rutter_chart::Error;
use rutter_value::{Text, limits};
use rutter_yaml::{Content, Node, Step, show_path};

use crate::Search;
use crate::nested_text::NestedText;
use crate::reference::Reference;
use crate::words::{self, Hint};

const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];
const CONTAINER_TEXTS: [&str; 3] = ["command", "args", "env"];
const LABEL_FIELDS: [&str; 4] = ["labels", "matchLabels", "selector", "nodeSelector"];
/// A string nested this deep in other strings is only searched word by word.
const MAX_NESTING: usize = 4;

/// One document, and the images in it.
pub(crate) struct Object {
    /// `Kind/name`.
    pub title: String,
    /// The template's path, from the object's `# Source:` line.
    template: Option<String>,
    pub sightings: Vec<Sighting>,
}

/// One place that names an image.
pub(crate) struct Sighting {
    /// Put together, if it is spread over fields. It may be no valid name.
    pub image: String,
    pub is_mention: bool,
    pub name: Piece,
    /// The field that has what comes before `name`, if there is one.
    pub prefix: Option<Prefix>,
    path: String,
}

/// A part of an image's name, without tag or digest.
#[derive(Clone)]
pub(crate) struct Piece {
    pub text: String,
    /// The bytes in the document. `None` if the string came from an alias or an escape.
    pub span: Option<Range<usize>>,
}

#[derive(Clone)]
pub(crate) struct Prefix {
    pub piece: Piece,
    /// Istio's `hub` stands before many names.
    pub is_shared: bool,
}

impl Object {
    pub fn read(document: &Text) -> Result<Object, Error> {
        let nodes = rutter_yaml::read_nodes(document).map_err(|error| Error::yaml(document, &error))?;
        let first_line = document.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let template = first_line.strip_prefix(b"# Source: ").map(|path| String::from_utf8_lossy(path).into_owned());
        let Some(root) = nodes.first() else {
            return Ok(Object { title: String::new(), template, sightings: Vec::new() });
        };
        let name = root.get("metadata").map(|metadata| field(metadata, &["name"])).unwrap_or_default();
        let mut finder = Finder::default();
        finder.visit(root, Context::new(&NestedText::document(document), Region::Builtin));
        Ok(Object { title: format!("{}/{name}", field(root, &["kind"])), template, sightings: finder.sightings })
    }

    /// A sentence that says where an image is, and what is wrong with it.
    pub fn warning_about(&self, Sighting { image, path, .. }: &Sighting, problem: &str) -> String {
        let template = self.template.as_ref().map(|template| format!("{template}: ")).unwrap_or_default();
        format!("{} has the image {image:?}, which {problem} ({template}{path})", self.title)
    }
}

impl Sighting {
    pub fn counts_in(&self, search: Search) -> bool {
        !self.is_mention || search == Search::WithMentions
    }
}

/// How much is known of the part of an object that is being searched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Builtin,
    Custom,
    /// An argument, a variable, or what a ConfigMap holds.
    Text,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    source: &'a NestedText<'a>,
    region: Region,
    /// From the key, the flag or the variable's name.
    hint: Hint,
    is_container: bool,
    /// The nearest fields of these names in the maps around.
    hub: Option<&'a Node>,
    tag: Option<&'a Node>,
}

impl<'a> Context<'a> {
    fn new(source: &'a NestedText<'a>, region: Region) -> Context<'a> {
        Context { source, region, hint: Hint::None, is_container: false, hub: None, tag: None }
    }

    /// The name in a scalar.
    fn piece(&self, scalar: &Node, name: &str) -> Piece {
        let value = scalar.spelling();
        let source = self.source.scalar(scalar.span.clone(), value.as_bytes());
        Piece {
            text: name.to_owned(),
            span: value.find(name).and_then(|start| source.locate(start..start + name.len())),
        }
    }
}

/// The fields that together give an image.
struct Parts<'a> {
    prefix: Option<&'a Node>,
    is_prefix_shared: bool,
    name: &'a Node,
    /// The tag and the digest count only if the name has neither.
    tag: String,
    digest: String,
}

impl<'a> Parts<'a> {
    fn whole(name: &'a Node) -> Parts<'a> {
        Parts { prefix: None, is_prefix_shared: false, name, tag: String::new(), digest: String::new() }
    }

    /// `{registry: r, repository: a, tag: 1}`.
    fn of_map(map: &'a Node) -> Option<Parts<'a>> {
        let name = first_of(map, &["repository", "name"])?;
        let prefix = first_of(map, &["registry"]);
        Some(Parts {
            prefix,
            tag: field(map, &["tag", "version"]),
            digest: field(map, &["digest"]),
            ..Parts::whole(name)
        })
    }

    /// `image: a`, with what the fields around it add.
    fn of_field(key: &str, name: &'a Node, map: &'a Node, context: &Context<'a>) -> Parts<'a> {
        let mut parts = Parts::whole(name);
        let is_main = matches!(key, "image" | "baseImage");
        parts.tag = field(map, &[&format!("{key}Tag"), "tag", "imageTag"]);
        if parts.tag.is_empty() && is_main {
            parts.tag = field(map, &["version"]);
        }
        let text = name.spelling();
        if is_main && !text.contains('/') {
            let is_place = |node: &&Node| Reference::parse(&format!("{}/name", node.spelling())).is_some();
            parts.prefix = first_of(map, &["registry", "repository"]).filter(is_place);
            if parts.prefix.is_none() && context.hub.is_some() && !text.contains(':') {
                parts.prefix = context.hub;
                parts.is_prefix_shared = true;
                if let Some(tag) = context.tag.filter(|_| parts.tag.is_empty()) {
                    parts.tag = tag.spelling().into_owned();
                }
            }
        }
        parts
    }

    fn image(&self) -> String {
        let prefix = self.prefix.map(|prefix| format!("{}/", prefix.spelling())).unwrap_or_default();
        let mut image = prefix + self.name.spelling().trim();
        if Reference::split(&image).pin.is_empty() {
            for (separator, part) in [(':', &self.tag), ('@', &self.digest)] {
                if !part.is_empty() {
                    image += &format!("{separator}{part}");
                }
            }
        }
        image
    }
}

#[derive(Default)]
struct Finder {
    path: Vec<Step>,
    sightings: Vec<Sighting>,
}

impl Finder {
    fn visit(&mut self, node: &Node, context: Context) {
        limits::with_stack(self.path.len(), || match &node.content {
            Content::Mapping(_) => self.visit_map(node, context),
            Content::Sequence(items) => self.visit_list(items, context),
            Content::Scalar { .. } if context.region == Region::Builtin => {}
            Content::Scalar { .. } => self.visit_text(node, context),
        });
    }

    fn at(&mut self, step: Step, work: impl FnOnce(&mut Finder)) {
        self.path.push(step);
        work(self);
        self.path.pop();
    }

    fn visit_list(&mut self, items: &[Node], context: Context) {
        let mut hint = context.hint;
        for (index, item) in items.iter().enumerate() {
            self.at(Step::Index(index), |finder| finder.visit(item, Context { hint, ..context }));
            let word = item.spelling();
            hint = if word.starts_with('-') && !word.contains('=') { Hint::of(&word) } else { context.hint };
        }
    }

    fn visit_map<'a>(&mut self, map: &'a Node, mut context: Context<'a>) {
        if let (Some(api_version), Some(kind)) = (map.get("apiVersion"), map.get("kind")) {
            let is_custom = api_version.spelling().split_once('/').is_some_and(|(group, _)| group.contains('.'));
            match &*kind.spelling() {
                "Secret" | "CustomResourceDefinition" => return,
                "ConfigMap" => context.region = Region::Text,
                _ if is_custom && context.region == Region::Builtin => context.region = Region::Custom,
                _ => {}
            }
        }
        for settings in [map].into_iter().chain(map.get("global")) {
            context.hub = first_of(settings, &["hub"]).or(context.hub);
            context.tag = first_of(settings, &["tag"]).or(context.tag);
        }
        let mut seen = HashSet::new();
        for (key, value) in map.entries_by_precedence() {
            let key = key.spelling();
            if seen.insert(key.clone()) && !LABEL_FIELDS.contains(&&*key) {
                self.at(Step::key(&*key), |finder| finder.visit_field(&key, value, map, context));
            }
        }
    }

    fn visit_field<'a>(&mut self, key: &str, value: &'a Node, map: &'a Node, context: Context<'a>) {
        if self.take_field(key, value, map, context) {
            // The scalars of this map are parts of that image.
            for (key, inner) in value.entries().iter().filter(|(_, inner)| inner.as_scalar().is_none()) {
                let key = key.spelling();
                self.at(Step::key(&*key), |finder| finder.visit_field(&key, inner, value, context));
            }
            return;
        }
        let hint = match key {
            "value" => Hint::of(&field(map, &["name"])),
            // In `images: {proxy: a:1}` it is the outer key that tells.
            _ if context.hint == Hint::IsImage && value.as_scalar().is_some() => Hint::of(&format!("image-{key}")),
            _ => Hint::of(key),
        };
        let mut inner = Context { hint, is_container: CONTAINER_LISTS.contains(&key), ..context };
        if key == "annotations" || context.is_container && CONTAINER_TEXTS.contains(&key) {
            inner.region = Region::Text;
        }
        self.visit(value, inner);
    }

    /// Notes the image, if this is a field that holds one.
    fn take_field<'a>(&mut self, key: &str, value: &'a Node, map: &'a Node, context: Context<'a>) -> bool {
        let Context { region, is_container, .. } = context;
        let is_text = value.as_text().is_some_and(|text| !text.is_empty());
        let is_named_so = matches!(key, "image" | "imageName") || key.ends_with("Image") || key.ends_with("_image");
        let mut is_mention = region == Region::Text;
        let parts = if is_container && key == "image" && (is_text || region == Region::Builtin) {
            Some(Parts::whole(value))
        } else if let Some(reference) = first_of(value, &["reference"]).filter(|_| key == "image") {
            Some(Parts::whole(reference))
        } else if region == Region::Builtin {
            None
        } else if is_named_so {
            let parts = if is_text { Some(Parts::of_field(key, value, map, &context)) } else { Parts::of_map(value) };
            // `pullImage: Always` names none.
            parts.filter(|parts| match region {
                Region::Text => Hint::IsImage.admits(&parts.image()),
                _ => key == "image" || !is_text || parts.image().contains(['/', ':']),
            })
        } else {
            is_mention = true;
            Parts::of_map(value).filter(|parts| context.hint == Hint::IsImage && Hint::IsImage.admits(&parts.image()))
        };
        let Some(parts) = parts else { return false };
        let written = parts.name.spelling();
        let prefix = parts.prefix.map(|prefix| Prefix {
            piece: context.piece(prefix, &prefix.spelling()),
            is_shared: parts.is_prefix_shared,
        });
        let name = context.piece(parts.name, Reference::split(written.trim()).name);
        self.sightings.push(Sighting { image: parts.image(), is_mention, name, prefix, path: show_path(&self.path) });
        true
    }

    /// Reads a string as YAML or JSON if it is that, since an image may be spread over fields there too.
    fn visit_text(&mut self, scalar: &Node, context: Context) {
        let Some(value) = scalar.as_text().filter(|value| value.contains(&b':') || value.contains(&b'/')) else {
            return;
        };
        let source = context.source.scalar(scalar.span.clone(), value);
        let text = value.to_str();
        let may_have_fields = (text.contains('\n') || text.starts_with(['{', '['])) && text.contains("mage");
        if may_have_fields
            && source.nesting() < MAX_NESTING
            && let Ok(documents) = rutter_yaml::read_nodes(value)
            && documents.iter().all(is_settings)
        {
            for document in &documents {
                self.visit(document, Context { hint: context.hint, ..Context::new(&source, Region::Text) });
            }
            return;
        }
        for place in words::images_in(&text, context.hint) {
            let image = &text[place.clone()];
            let name = Reference::split(image).name;
            let name = Piece { text: name.to_owned(), span: source.locate(place.start..place.start + name.len()) };
            let path = show_path(&self.path);
            self.sightings.push(Sighting { image: image.to_owned(), is_mention: true, name, prefix: None, path });
        }
    }
}

/// Whether a document was meant as YAML. A script may parse too: as one string, or with one of its lines as a key.
fn is_settings(document: &Node) -> bool {
    document.as_text().is_none() && document.entries().iter().all(|(key, _)| !key.spelling().contains([' ', '=']))
}

/// The first of these fields that is a scalar and not empty.
fn first_of<'a>(map: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().filter_map(|key| map.get(key)).find(|value| !value.spelling().is_empty())
}

/// The text of that field, which is empty if there is none.
fn field(map: &Node, keys: &[&str]) -> String {
    first_of(map, keys).map(|value| value.spelling().into_owned()).unwrap_or_default()
}
