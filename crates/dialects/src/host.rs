use std::time::SystemTime;

/// All that Ansible's filters can learn of the machine.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// Makes `random` and `shuffle` repeatable where the template gives no seed.
    pub seed: Option<String>,
    /// Stops the clock.
    pub now: Option<SystemTime>,
    /// The local time zone, as the `TZ` variable names it. Without it, the system's.
    pub time_zone: Option<String>,
    /// What `expanduser` puts for `~`.
    pub home: Option<String>,
    /// Where `realpath` and `relpath` start from.
    pub working_folder: String,
}
