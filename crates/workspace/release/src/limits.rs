use rutter_chart::load::Links;
use rutter_chart::{HelmVersion, LoadOptions};
use rutter_error::Error;
use rutter_files::Files;
use rutter_value::limits::Limits;

use crate::options::layered;

layered! {
    /// What loading and rendering a chart may spend.
    pub struct LimitOptions {
        pub no_symlinks: Option<bool>,
        pub max_chart_size: Option<u64>,
        pub max_output_size: Option<u64>,
        pub max_string_size: Option<u64>,
        pub max_list_items: Option<u64>,
        pub max_depth: Option<u64>,
        pub max_steps: Option<u64>,
    }
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let size = |given: Option<u64>, default| given.map_or(default, |size| size.try_into().unwrap_or(usize::MAX));
        let mut limits = Limits::DEFAULT;
        limits.output_size = size(self.max_output_size, limits.output_size);
        limits.string_size = size(self.max_string_size, limits.string_size);
        limits.list_items = size(self.max_list_items, limits.list_items);
        limits.depth = size(self.max_depth, limits.depth);
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits
    }

    pub fn load_options(&self, helm: &'static HelmVersion, files: &Files) -> LoadOptions {
        let mut options = LoadOptions::default().with_files(files.clone());
        options.helm = helm;
        options.links = if self.no_symlinks == Some(true) { Links::Refuse } else { Links::Follow };
        options.max_size = self.max_chart_size.unwrap_or(options.max_size);
        options
    }

    /// Fails if one of these limits is above the user's, or above its default where the user has given none.
    pub fn check_within(&self, users: &LimitOptions) -> Result<(), Error> {
        for ((flag, own), (_, allowed)) in self.in_force().into_iter().zip(users.in_force()) {
            if own > allowed {
                let message = format!("a repository's file may lower a limit, but not raise it; pass {flag} yourself");
                return Err(Error::invalid(message));
            }
        }
        Ok(())
    }

    fn in_force(&self) -> [(&'static str, u64); 7] {
        let limits = self.limits();
        [
            ("--no-symlinks=false", u64::from(self.no_symlinks != Some(true))),
            ("--max-chart-size", self.max_chart_size.unwrap_or(LoadOptions::DEFAULT_MAX_SIZE)),
            ("--max-output-size", limits.output_size as u64),
            ("--max-string-size", limits.string_size as u64),
            ("--max-list-items", limits.list_items as u64),
            ("--max-depth", limits.depth as u64),
            ("--max-steps", limits.steps),
        ]
    }
}
