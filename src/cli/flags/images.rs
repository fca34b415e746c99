use clap::Args;
use rutter_images::{Mirror, Mirrors, Search};

/// Which images count, and where they are moved to.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Images")]
pub struct ImageFlags {
    /// Move the images at or below FROM to TO: docker.io=registry.example/hub
    #[arg(long, value_name = "FROM=TO")]
    image_mirror: Vec<Mirror>,
    /// Also take what looks like an image in arguments, variables and ConfigMaps, where operators have theirs
    #[arg(long)]
    mentioned: bool,
}

impl ImageFlags {
    pub fn mirrors(&self) -> Option<Mirrors> {
        (!self.image_mirror.is_empty()).then(|| Mirrors(self.image_mirror.clone()))
    }

    pub fn search(&self) -> Search {
        if self.mentioned { Search::WithMentions } else { Search::Fields }
    }

    /// These flags, with those of a `batch` entry over them.
    pub fn with_entry(&self, entry: &ImageFlags) -> ImageFlags {
        ImageFlags {
            image_mirror: [&self.image_mirror[..], &entry.image_mirror].concat(),
            mentioned: self.mentioned || entry.mentioned,
        }
    }
}
