use rutter_engine::Rendering;

use super::combination::Combination;
use crate::finding::Witness;

/// The settings of `--explore`.
#[non_exhaustive]
pub struct Exploration {
    /// For each chart and each version of Kubernetes. The work that is under way when they are used up is finished.
    pub most_renders: usize,
    /// The user's flags that a witness's command must repeat.
    pub flags: Vec<String>,
    /// If set, nothing is searched. These witnesses are rendered, and all their findings reported.
    pub replays: Option<Vec<Witness>>,
    /// The names within the chart of the files that differ from an earlier revision, if nothing else does. Where all are
    /// templates that define nothing, only their branches are sought.
    pub changed_files: Option<Vec<String>>,
    /// No finding is reported that needs one of these.
    pub invalid_combinations: Vec<Combination>,
    /// A baseline is read or written, so the report must say what each finding depends on.
    pub has_baseline: bool,
    /// Hears of each render.
    pub progress: Box<dyn Fn() + Send + Sync>,
    /// If set, the search is for the chart's images and not for bugs. The finder sees each rendering, and no value is
    /// made up that could become part of an image's name.
    pub image_finder: Option<ImageFinder>,
    /// If set, the search judges nothing, and only reports each input that it renders, in any order.
    pub input_finder: Option<Box<dyn Fn(ExploredInput) + Send + Sync>>,
    /// Only tests turn this off, to show that it changes no finding.
    pub(crate) reuses_runs: bool,
}

/// What one render of a search adds to the user's values and flags.
#[non_exhaustive]
pub struct ExploredInput {
    pub values: rutter_value::DataMap,
    pub kube_minor: Option<u32>,
    pub api_versions: Vec<String>,
}

pub type ImageFinder = Box<dyn Fn(&Rendering) + Send + Sync>;

impl Default for Exploration {
    fn default() -> Exploration {
        Exploration {
            most_renders: Exploration::DEFAULT_RENDERS,
            flags: Vec::new(),
            invalid_combinations: Vec::new(),
            has_baseline: false,
            replays: None,
            changed_files: None,
            progress: Box::new(|| ()),
            image_finder: None,
            input_finder: None,
            reuses_runs: true,
        }
    }
}

impl Exploration {
    pub const DEFAULT_RENDERS: usize = 800;

    /// Whether the search is for findings, and not for images or inputs.
    pub(crate) fn seeks_bugs(&self) -> bool {
        self.image_finder.is_none() && self.input_finder.is_none()
    }
}
