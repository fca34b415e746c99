//! What all renders of one chart share.

use rutter_engine::{Options, Renderer};

use crate::clean_documents::CleanDocumentCache;
use crate::definitions::ChartDefinitions;
use crate::manifests::ObjectChecker;
use crate::platform::{Environment, Platform};
use crate::rules::dangling_reference::ObjectTemplates;
use crate::rules::undefined_value::UndefinedValues;
use crate::tree::ChartTree;
use crate::values::keys::Keys;
use crate::values::schemas::Schemas;
use crate::values::set::ValueSet;

pub(crate) struct ChartContext<'a> {
    pub environment: Environment<'a>,
    pub renderer: &'a Renderer,
    pub tree: &'a ChartTree<'a>,
    /// The first set is the defaults, or what the user gave. The others are the chart's `ci/` files.
    pub sets: &'a [ValueSet],
    pub definitions: &'a ChartDefinitions<'a>,
    pub object_templates: &'a ObjectTemplates<'a>,
    pub undefined: &'a UndefinedValues<'a>,
    pub schemas: &'a Schemas<'a>,
    pub keys: &'a Keys<'a>,
    pub cache: &'a CleanDocumentCache,
    /// Findings that only the chart's author can fix are wanted too.
    pub is_for_author: bool,
}

impl ChartContext<'_> {
    /// A cluster serves the APIs of the chart's own `crds/` by the time that Helm renders.
    pub fn options(&self, platform: &Platform, set: &ValueSet) -> Options {
        let mut options = platform.options.clone();
        options.api_versions.extend(self.definitions.api_versions(set));
        options
    }

    pub fn object_checker<'t>(&'t self, platform: &'t Platform) -> ObjectChecker<'t> {
        let mut checker = self.environment.object_checker(platform);
        checker.cache = Some(self.cache);
        checker.settings.release_name = Some(&platform.options.name);
        checker.settings.definitions.splice(..0, self.definitions.all());
        checker
    }
}
