use clap::Args;
use rutter_chart::disk::Links;
use rutter_chart::{HelmVersion, LoadOptions};
use rutter_value::limits::Limits;

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Limits (a size may end in K, M or G)")]
pub struct LimitFlags {
    /// Refuse a chart that holds a symbolic link
    #[arg(long)]
    no_symlinks: bool,
    /// Bytes in a chart with its archives unpacked [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_chart_size: Option<u64>,
    /// Bytes that the templates write [default: 512M, at most 1G]
    #[arg(long, value_name = "SIZE", value_parser = small_size)]
    max_output_size: Option<usize>,
    /// Bytes in one string [default: 128M, at most 1G]
    #[arg(long, value_name = "SIZE", value_parser = small_size)]
    max_string_size: Option<usize>,
    /// Items in one list [default: 10000000]
    #[arg(long, value_name = "COUNT", value_parser = small_size)]
    max_list_items: Option<usize>,
    /// Nesting of values, blocks and calls [default: 10000]
    #[arg(long, value_name = "COUNT")]
    max_depth: Option<u32>,
    /// Work and memory in one render [default: 150000000]
    #[arg(long, value_name = "COUNT", value_parser = size)]
    max_steps: Option<u64>,
}

impl LimitFlags {
    /// These, with others that win over them.
    pub fn below(&self, given: &LimitFlags) -> LimitFlags {
        LimitFlags {
            no_symlinks: given.no_symlinks || self.no_symlinks,
            max_chart_size: given.max_chart_size.or(self.max_chart_size),
            max_output_size: given.max_output_size.or(self.max_output_size),
            max_string_size: given.max_string_size.or(self.max_string_size),
            max_list_items: given.max_list_items.or(self.max_list_items),
            max_depth: given.max_depth.or(self.max_depth),
            max_steps: given.max_steps.or(self.max_steps),
        }
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::DEFAULT;
        limits.output_size = self.max_output_size.unwrap_or(limits.output_size);
        limits.string_size = self.max_string_size.unwrap_or(limits.string_size);
        limits.list_items = self.max_list_items.unwrap_or(limits.list_items);
        limits.depth = self.max_depth.map_or(limits.depth, |depth| depth as usize);
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits
    }

    pub fn load_options(&self, helm: &'static HelmVersion) -> LoadOptions {
        let mut options = LoadOptions::default();
        options.helm = helm;
        options.links = if self.no_symlinks { Links::Refuse } else { Links::Follow };
        options.max_size = self.max_chart_size.unwrap_or(options.max_size);
        options
    }
}

fn size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "K", "M", "G"]
        .iter()
        .position(|known| unit.trim_end_matches('B').trim_end_matches('i').eq_ignore_ascii_case(known));
    let size = power.and_then(|power| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
    size.ok_or_else(|| "expected a whole number, which may end in K, M or G".into())
}

fn small_size(text: &str) -> Result<usize, String> {
    usize::try_from(size(text)?)
        .ok()
        .filter(|&size| size <= Limits::LARGEST_SIZE)
        .ok_or_else(|| "the most is 1G".into())
}
