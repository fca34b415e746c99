//! `rutter images`.

use std::collections::BTreeSet;

use rutter_images::Route;
use rutter_release::flags::group;
use rutter_report::json;
use rutter_report::terminal::printable;
use rutter_workspace::jobs::images::{ImageListing, image_lines};

use crate::cli::flags::{Flags, SelectionFlags, name_and_chart};
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(
    override_usage = "rutter images [NAME] CHART [OPTIONS]\n       rutter images [OPTIONS]   (for what rutter.yaml lists)",
    after_help = "Example:\n  rutter images ./charts/web --each ./charts/web/ci/large-values.yaml -o json"
)]
pub struct Args {
    /// The format; JSON also says which objects use each image
    #[arg(long, short, alias = "format", default_value = "text", value_parser = ["text", "json"])]
    output: String,
    /// The release's name, if there are two; then the chart: a folder, a .tgz, REPOSITORY/NAME or a URL. Or a file or
    /// folder of manifests
    #[arg(value_name = "[NAME] CHART")]
    positionals: Vec<String>,
    #[command(flatten)]
    listing: ListingFlags,
    #[command(flatten)]
    flags: Flags<{ group::RELEASE | group::SKIP_TESTS | group::IMAGES }>,
    #[command(flatten)]
    selection: SelectionFlags,
}

/// How a list of images is made, here and for a bundle.
#[derive(clap::Args)]
pub struct ListingFlags {
    /// Render once with each of these values files, after those of --values, and list the union
    #[arg(long, value_name = "FILE")]
    each: Vec<String>,
    /// Add the images behind every switch of the chart, as `check --explore` reaches them
    #[arg(long)]
    explore: bool,
    /// Fail on an image whose name is invalid, has no tag, or matches no --image-mirror
    #[arg(long)]
    strict: bool,
}

/// One item of the JSON report.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Image<'a> {
    image: &'a str,
    used_by: &'a BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

impl ListingFlags {
    pub fn listing(&self) -> ImageListing {
        ImageListing { each: self.each.clone(), explores: self.explore, is_strict: self.strict }
    }
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let (workspace, selection) = (&context.workspace, &args.selection.selection());
    let mut given = context.options(&args.flags)?;
    let mut chart = None;
    if args.positionals.is_empty()
        && (!workspace.settings().file().is_empty() || selection.is_given() || workspace.has_declarations())
    {
        args.flags.check_suit_any_release()?;
    } else {
        let (name, named_chart) = name_and_chart(&args.positionals, "images", "[NAME] CHART [flags]")?;
        (given.name, chart) = (name, Some(named_chart));
    }
    let images = workspace.images(chart, &given, &args.listing.listing(), selection)?;
    let mirrors = given.images.mirrors();
    if args.output == "text" {
        return image_lines(&images, mirrors.as_ref()).iter().try_for_each(|line| output::print_line(printable(line)));
    }
    let mirrors = mirrors.unwrap_or_default();
    let listed = images.users.iter().map(|(image, used_by)| match mirrors.route(image) {
        Route::Moved { source, target } => Image { image, used_by, source: Some(source), target: Some(target) },
        Route::Inside | Route::Unmatched => Image { image, used_by, source: None, target: None },
    });
    output::print(json::pretty_struct(&Vec::from_iter(listed)).as_bytes())
}
