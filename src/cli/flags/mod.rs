//! Groups of flags that several commands share.

mod everyday;
mod global;
mod images;
mod install_only;
mod limits;
mod places;
mod post_renderer;
mod remote;
mod render;
mod selection;
mod values;

pub use everyday::Everyday;
pub use global::{Global, Taken};
pub use images::ImageFlags;
pub use install_only::InstallOnly;
pub use limits::LimitFlags;
pub use places::{Places, plugin_folders};
pub use post_renderer::find_post_renderer;
pub use remote::{AccessFlags, KeyringFlag, Location, Purpose, SourceFlags, TlsFlags};
pub use render::{RenderFlags, source_date};
pub use selection::SelectionFlags;
pub use values::{ValueFlags, files_in};

/// The items of a flag that Helm reads as lines of CSV: `-f a.yaml,b.yaml`.
pub fn split_lists(lists: &[String]) -> Vec<String> {
    let mut items = Vec::new();
    for list in lists.iter().filter(|list| !list.is_empty()) {
        let mut quoted = false;
        let fields = list.split(|c| {
            quoted ^= c == '"';
            c == ',' && !quoted
        });
        let unquote = |field: &str| Some(field.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""));
        items.extend(fields.map(|field| unquote(field).unwrap_or_else(|| field.to_owned())));
    }
    items
}
