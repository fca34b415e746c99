//! The flags of `template`, which `images` and each entry of a `batch` take too.

use std::path::Path;
use std::sync::Arc;

use rutter_chart::HelmVersion;
use rutter_engine::{Layout, Options, PostRenderer};
use rutter_value::Value;

use crate::cli::Failure;
use crate::cli::flags::{Everyday, ImageFlags, InstallOnly, RenderFlags, SourceFlags, ValueFlags, find_post_renderer};

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(
    override_usage = "rutter template [NAME] CHART [OPTIONS]",
    after_help = "Example:\n  rutter template web ./charts/web -n shop --set replicas=3"
)]
pub struct Args {
    #[command(flatten)]
    pub release: ReleaseFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub images: ImageFlags,
    #[command(flatten)]
    pub install_only: InstallOnly,
}

/// Which release of which chart.
#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct ReleaseFlags {
    /// The release's name, if there are two; then the chart: a folder, a .tgz, REPOSITORY/NAME or a URL
    #[arg(value_name = "[NAME] CHART")]
    pub positionals: Vec<String>,
    /// A template that gives the release's name
    #[arg(long, value_name = "TEMPLATE", default_value = "", hide_default_value = true)]
    name_template: String,
    #[arg(long, short, hide = true)]
    generate_name: bool,
    /// Update the dependencies first, if any is missing
    #[arg(long)]
    pub dependency_update: bool,
    /// Pass the manifests through a program, or through an installed Helm 4 plugin of this name
    #[arg(long, value_name = "PROGRAM")]
    post_renderer: Option<String>,
    /// An argument for the post-renderer
    #[arg(long, value_name = "ARGUMENT")]
    post_renderer_args: Vec<String>,
    #[command(flatten)]
    pub values: ValueFlags,
    #[command(flatten)]
    pub render: RenderFlags,
    #[command(flatten)]
    pub source: SourceFlags,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print only what these templates give: templates/service.yaml
    #[arg(long, short, value_name = "PATTERN")]
    show_only: Vec<String>,
    /// Print the files in crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    pub skip_tests: bool,
    /// Write a file for each template below this folder
    #[arg(long, value_name = "DIR", default_value = "", hide_default_value = true)]
    pub output_dir: String,
    /// With --output-dir, write below a folder named for the release
    #[arg(long)]
    pub release_name: bool,
}

impl From<Everyday> for Args {
    fn from(Everyday { positionals, values }: Everyday) -> Args {
        Args { release: ReleaseFlags { positionals, values, ..ReleaseFlags::default() }, ..Args::default() }
    }
}

impl OutputFlags {
    pub fn layout(&self) -> Layout {
        Layout {
            include_crds: self.include_crds,
            no_hooks: self.no_hooks,
            skip_tests: self.skip_tests,
            show_only: self.show_only.clone(),
            as_files: !self.output_dir.is_empty(),
            debug: false,
        }
    }
}

impl ReleaseFlags {
    pub fn chart(&self) -> &str {
        self.positionals.last().map_or("", |chart| chart.trim())
    }

    pub fn names_program(&self) -> bool {
        self.post_renderer.as_ref().is_some_and(|name| !name.is_empty())
    }

    /// Whether these are only flags that make sense for every release of a list.
    pub fn suits_any_release(&self) -> bool {
        let shared = ReleaseFlags {
            dependency_update: self.dependency_update,
            values: self.values.clone(),
            render: self.render.clone(),
            ..ReleaseFlags::default()
        };
        *self == shared
    }

    /// The release's name, unless it is left to the default.
    pub fn name(&self, helm: &HelmVersion, options: &Options) -> Result<Option<String>, Failure> {
        match &self.positionals[..] {
            [_, _, extra @ ..] if !extra.is_empty() => {
                Err(format!("expected at most two arguments, unexpected arguments: {}", extra.join(", ")).into())
            }
            [_, _] if self.generate_name => Err("cannot set --generate-name and also specify a name".into()),
            [_, _] if !self.name_template.is_empty() => {
                Err("cannot set --name-template and also specify a name".into())
            }
            [name, _] => Ok(Some(name.clone())),
            _ if self.name_template.is_empty() => Ok(None),
            _ => {
                let template = self.name_template.as_str().into();
                let name = rutter_engine::render_text("name-template", template, Value::default, helm, options);
                Ok(Some(name.map_err(|error| error.to_string())?.to_string()))
            }
        }
    }

    pub fn post_renderer(
        &self,
        working_folder: &Path,
        namespace: &str,
        helm: &HelmVersion,
    ) -> Result<Option<Arc<dyn PostRenderer>>, Failure> {
        let Some(name) = self.post_renderer.as_deref().filter(|name| !name.is_empty()) else { return Ok(None) };
        Ok(Some(Arc::new(find_post_renderer(name, &self.post_renderer_args, working_folder, namespace, helm)?)))
    }
}
