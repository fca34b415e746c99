//! Everything about a schema that is settled before values are looked at: that it is well formed, what its
//! identifiers name, and where its references lead. A part of a schema is known by its address.

use rustc_hash::{FxHashMap, FxHashSet};
use rutter_regex::Regex;
use rutter_value::strconv::quote;
use rutter_value::{Data, Text, limits};
use typed_arena::Arena;

use crate::error::Error;
use crate::keyword::{self, Draft, Keyword, Keywords};
use crate::load::{self, Loader};
use crate::options::Rules;
use crate::{metaschema, pointer, walk};

type Address = *const Data;

/// A schema, with the index of the resource that it lies in.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub schema: &'a Data,
    pub resource: usize,
}

/// A document, or a subschema with an identifier of its own.
pub(crate) struct Resource<'a> {
    pub root: &'a Data,
    pub draft: Draft,
    id: String,
    document: usize,
    anchors: FxHashMap<Text, &'a Data>,
}

pub(crate) struct Catalog<'a> {
    storage: &'a Arena<Data>,
    loader: &'a Loader<'a>,
    documents: Vec<(String, &'a Data)>,
    pub resources: Vec<Resource<'a>>,
    by_root: FxHashMap<Address, usize>,
    /// Resources by their document and identifier; a whole document is also under `None` and its URL.
    by_id: FxHashMap<(Option<usize>, String), usize>,
    /// The target of each reference, keyed by the address of its string.
    targets: FxHashMap<Address, Site<'a>>,
    patterns: FxHashMap<&'a [u8], Result<Regex, rutter_regex::Error>>,
    needs_linking: bool,
    /// Some schema asks which members the others have left.
    pub has_unevaluated: bool,
}

fn invalid<T>(message: String) -> Result<T, Error> {
    Err(Error::Schema(message))
}

impl<'a> Catalog<'a> {
    pub fn new(storage: &'a Arena<Data>, loader: &'a Loader<'a>) -> Catalog<'a> {
        Catalog {
            storage,
            loader,
            documents: Vec::new(),
            resources: Vec::new(),
            by_root: FxHashMap::default(),
            by_id: FxHashMap::default(),
            targets: FxHashMap::default(),
            patterns: FxHashMap::default(),
            needs_linking: false,
            has_unevaluated: false,
        }
    }

    pub fn rules(&self) -> Rules {
        self.loader.options.rules
    }

    /// Adds a document and all that it refers to.
    pub fn open(&mut self, url: &str, document: &'a Data) -> Result<Site<'a>, Error> {
        let root = self.add(url, document)?;
        if self.needs_linking {
            self.link(root)?;
        }
        Ok(root)
    }

    /// A subschema of a schema.
    #[inline]
    pub fn inside(&self, parent: Site<'a>, schema: &'a Data) -> Site<'a> {
        let own = if self.resources.len() > 1 { self.by_root.get(&(schema as Address)) } else { None };
        Site { schema, resource: own.copied().unwrap_or(parent.resource) }
    }

    pub fn target(&self, reference: &Data) -> Option<Site<'a>> {
        self.targets.get(&(reference as Address)).copied()
    }

    pub fn dynamic_anchor(&self, resource: usize, name: &[u8]) -> Option<Site<'a>> {
        let schema = *self.resources[resource].anchors.get(name)?;
        (schema.get("$dynamicAnchor")?.as_text()? == name).then_some(Site { schema, resource })
    }

    pub fn pattern(&self, pattern: &[u8]) -> Option<&Regex> {
        self.patterns.get(pattern)?.as_ref().ok()
    }

    pub fn url(&self, site: Site) -> String {
        let (url, root) = &self.documents[self.resources[site.resource].document];
        format!("{url}#{}", pointer::between(root, site.schema))
    }

    fn add(&mut self, url: &str, root: &'a Data) -> Result<Site<'a>, Error> {
        let draft = self.draft(root, Draft::V2020)?;
        let site = Site { schema: root, resource: self.resources.len() };
        let id = own_id(root, draft).map_or_else(|| url.into(), |id| join(url, &id));
        self.by_id.insert((None, url.into()), site.resource);
        self.documents.push((url.into(), root));
        self.add_resource(Resource {
            root,
            draft,
            id,
            document: self.documents.len() - 1,
            anchors: FxHashMap::default(),
        })?;
        if Draft::from_url(url).is_some() {
            self.survey(site, 0).map(|_| site)
        } else {
            self.check(site).map(|()| site)
        }
    }

    /// Follows `$schema` to a draft, through any custom metaschemas.
    fn draft(&self, schema: &Data, default: Draft) -> Result<Draft, Error> {
        let declared = |schema: &Data| schema.get("$schema")?.as_text().map(Text::to_string);
        let mut next = declared(schema);
        let mut seen = FxHashSet::default();
        while let Some(url) = next {
            if let Some(draft) = Draft::from_url(&url) {
                return Ok(draft);
            }
            let url = split_fragment(&url).0;
            if !seen.insert(url.to_owned()) {
                return invalid(format!("cycle in resolving $schema in {}", quote(url)));
            }
            next = declared(&self.loader.load(url)?);
        }
        Ok(default)
    }

    fn add_resource(&mut self, resource: Resource<'a>) -> Result<(), Error> {
        limits::charge(resource.id.len())?;
        if let Some(earlier) = self.by_id.insert((Some(resource.document), resource.id.clone()), self.resources.len()) {
            return self.duplicate(
                "id",
                &resource.id,
                resource.document,
                [resource.root, self.resources[earlier].root],
            );
        }
        self.by_root.insert(resource.root, self.resources.len());
        self.resources.push(resource);
        Ok(())
    }

    fn duplicate(&self, kind: &str, name: &str, document: usize, places: [&Data; 2]) -> Result<(), Error> {
        let (url, root) = &self.documents[document];
        let [first, second] = places.map(|place| quote(pointer::between(root, place)));
        invalid(format!("duplicate {kind} {} in {} at {first} and {second}", quote(name), quote(url)))
    }

    /// Surveys a schema, and asks the metaschema only if that leaves a doubt.
    fn check(&mut self, site: Site<'a>) -> Result<(), Error> {
        if self.survey(site, 0)? {
            return Ok(());
        }
        let url = self.resources[site.resource].draft.url();
        let mut checker = Catalog::new(self.storage, self.loader);
        let metaschema = checker.open(url, self.storage.alloc(self.loader.load(url)?))?;
        let Some(failure) = walk::walk(&checker, metaschema, &site.schema.to_value())? else {
            return Ok(());
        };
        let report = failure.text()?;
        let report = report.trim_end_matches('\n');
        let place = quote(self.url(site));
        invalid(format!(
            "{place} is not valid against metaschema: jsonschema validation failed with '{url}#'\n{report}"
        ))
    }

    /// Notes identifiers and patterns, and tells whether the schema is surely well formed.
    fn survey(&mut self, mut site: Site<'a>, depth: usize) -> Result<bool, Error> {
        let Data::Map(entries) = site.schema else {
            return Ok(matches!(site.schema, Data::Bool(_)) && self.resources[site.resource].draft > Draft::V4);
        };
        if entries.keys().any(|name| matches!(name.as_bytes(), [b'$', ..] | b"id")) {
            site = self.identify(site)?;
        }
        let draft = self.resources[site.resource].draft;
        let mut fits = true;
        limits::charge(entries.len())?;
        for (keyword, value) in keyword::each(site.schema, draft) {
            let form = keyword.definition().form;
            fits &= metaschema::surely_fits(form, value, draft, self.rules());
            match keyword {
                Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => self.needs_linking = true,
                Keyword::UnevaluatedItems | Keyword::UnevaluatedProperties => self.has_unevaluated = true,
                Keyword::Pattern => fits &= value.as_text().is_some_and(|pattern| self.compile(pattern)),
                Keyword::PatternProperties => {
                    for (name, _) in value.as_map().into_iter().flatten() {
                        fits &= self.compile(name);
                    }
                }
                _ => {}
            }
            for schema in form.subschemas(value) {
                fits &= limits::with_stack(depth, || self.survey(Site { schema, ..site }, depth + 1))?;
            }
        }
        Ok(fits)
    }

    fn compile(&mut self, pattern: &'a [u8]) -> bool {
        let is_valid = self.patterns.entry(pattern).or_insert_with(|| Regex::new(pattern)).is_ok();
        self.needs_linking |= !is_valid;
        is_valid
    }

    /// Notes a schema's identifier and anchors, and gives it the resource that it may start.
    fn identify(&mut self, site: Site<'a>) -> Result<Site<'a>, Error> {
        let schema = site.schema;
        let mut site = self.inside(site, schema);
        let outer = &self.resources[site.resource];
        let draft = self.draft(schema, outer.draft)?;
        if let Some(id) = own_id(schema, draft).filter(|_| !std::ptr::eq(outer.root, schema)) {
            let id = join(&outer.id, &id);
            let document = outer.document;
            site.resource = self.resources.len();
            self.add_resource(Resource { root: schema, draft, id, document, anchors: FxHashMap::default() })?;
        }
        let Resource { draft, document, .. } = self.resources[site.resource];
        let keywords = Keywords::of(schema, draft);
        for keyword in [Keyword::OldId, Keyword::Id, Keyword::Anchor, Keyword::DynamicAnchor] {
            let Some(text) = keywords.get(keyword).and_then(Data::as_text).map(Text::to_str) else { continue };
            let name = match keyword {
                Keyword::OldId | Keyword::Id if draft < Draft::V2019 => split_fragment(&text).1,
                Keyword::Id => continue,
                _ => &text,
            };
            if !name.is_empty()
                && !name.starts_with('/')
                && let Some(earlier) = self.resources[site.resource].anchors.insert(name.into(), schema)
                && !std::ptr::eq(earlier, schema)
            {
                self.duplicate("anchor", name, document, [earlier, schema])?;
            }
        }
        Ok(site)
    }

    /// Resolves the references that can be reached from the root. As in Helm, an unused one may lead nowhere.
    fn link(&mut self, root: Site<'a>) -> Result<(), Error> {
        let mut pending = std::collections::VecDeque::from([root]);
        let mut seen: FxHashSet<Address> = FxHashSet::default();
        while let Some(site) = pending.pop_front() {
            if !seen.insert(site.schema) {
                continue;
            }
            let Resource { root, draft, anchors, .. } = &self.resources[site.resource];
            let keywords = Keywords::of(site.schema, *draft);
            if std::ptr::eq(*root, site.schema) {
                pending.extend(anchors.keys().filter_map(|name| self.dynamic_anchor(site.resource, name)));
            }
            for (keyword, value) in
                keyword::each(site.schema, keywords.draft).filter(|(keyword, _)| keywords.get(*keyword).is_some())
            {
                match (keyword, value) {
                    (Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef, Data::Str(reference)) => {
                        let target = self.resolve(site, &reference.to_str())?;
                        self.targets.insert(value, target);
                        pending.extend([target, Site { schema: self.resources[target.resource].root, ..target }]);
                    }
                    (Keyword::Defs | Keyword::Definitions | Keyword::ContentSchema, _) => {}
                    (Keyword::AdditionalItems, _) if keywords.list(Keyword::Items).is_empty() => {}
                    (Keyword::Then | Keyword::Else, _) if keywords.get(Keyword::If).is_none() => {}
                    _ => pending
                        .extend(keyword.definition().form.subschemas(value).map(|schema| self.inside(site, schema))),
                }
            }
            self.refuse_bad_patterns(site, &keywords)?;
        }
        Ok(())
    }

    /// The metaschemas before draft 7 let these pass.
    fn refuse_bad_patterns(&self, site: Site, keywords: &Keywords) -> Result<(), Error> {
        for (pattern, _) in keywords.entries(Keyword::PatternProperties) {
            if let Some(Err(error)) = self.patterns.get(pattern.as_bytes()) {
                let place = quote(self.url(site) + "/patternProperties");
                return invalid(format!("invalid regex {} at {place}: {error}", quote(pattern)));
            }
        }
        Ok(())
    }

    fn resolve(&mut self, from: Site<'a>, reference: &str) -> Result<Site<'a>, Error> {
        let (location, fragment) = split_fragment(reference);
        let resource = if location.is_empty() { from.resource } else { self.resource(from, location)? };
        let base = Site { schema: self.resources[resource].root, resource };
        let name = load::percent_decode(fragment);
        if !name.is_empty() && !name.starts_with('/') {
            let Resource { anchors, id, document, .. } = &self.resources[resource];
            let reference = format!("{id}#{fragment}");
            let (url, _) = &self.documents[*document];
            let missing = || invalid(format!("anchor in {} not found in schema {}", quote(reference), quote(url)));
            return anchors.get(name.as_bytes()).map_or_else(missing, |schema| Ok(Site { schema, resource }));
        }
        self.follow_pointer(base, fragment)
    }

    fn follow_pointer(&mut self, base: Site<'a>, fragment: &str) -> Result<Site<'a>, Error> {
        let mut site = base;
        // Whether the pointer has passed only keywords that hold schemas, which the survey has seen.
        let mut is_surveyed = true;
        // Set while the pointer is at a keyword such as `properties`, whose next token is a name and no keyword.
        let mut holder = None;
        for token in load::percent_decode(fragment).split('/').skip(1) {
            if !pointer::has_valid_escapes(token) {
                return invalid(format!("invalid json-pointer {}", quote(self.url(base) + fragment)));
            }
            let Some(schema) = pointer::step(site.schema, token) else {
                return invalid(format!("json-pointer in {} not found", quote(self.url(base) + fragment)));
            };
            let keyword = Keyword::find(token.as_bytes(), self.resources[site.resource].draft);
            if holder.take().is_none() {
                let first = keyword.and_then(|keyword| keyword.definition().form.subschemas(schema).next());
                is_surveyed &= first.is_some();
                holder = first.filter(|first| !std::ptr::eq(*first, schema));
            }
            site = self.inside(site, schema);
        }
        if !is_surveyed || holder.is_some() {
            self.check(site)?;
        }
        Ok(self.inside(site, site.schema))
    }

    fn resource(&mut self, from: Site<'a>, location: &str) -> Result<usize, Error> {
        let Resource { id, document, .. } = &self.resources[from.resource];
        let url = join(id, location);
        limits::charge(url.len())?;
        match [Some(*document), None].iter().find_map(|document| self.by_id.get(&(*document, url.clone()))) {
            Some(&resource) => Ok(resource),
            None => Ok(self.add(&url, self.storage.alloc(self.loader.load(&url)?))?.resource),
        }
    }
}

fn split_fragment(url: &str) -> (&str, &str) {
    url.split_once('#').unwrap_or((url, ""))
}

/// The identifier without its fragment, if anything is left.
fn own_id(schema: &Data, draft: Draft) -> Option<String> {
    let keywords = Keywords::of(schema, draft);
    let id = keywords.get(Keyword::Id).or(keywords.get(Keyword::OldId))?.as_text()?.to_str();
    Some(split_fragment(&id).0.to_owned()).filter(|id| !id.is_empty())
}

fn join(base: &str, reference: &str) -> String {
    oxiri::IriRef::parse_unchecked(base).resolve_unchecked(reference).into_inner()
}
