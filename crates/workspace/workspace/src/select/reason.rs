/// Why a chart or a release counts as changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The chart's own files differ.
    Files,
    /// The folder of a `file://` dependency differs, or that of one further down.
    Dependency(String),
    /// A file differs that is read with it, such as a values file.
    Input(String),
    /// What the settings or the list say of it differs.
    Entry,
    /// A setting differs that bears on everything.
    Settings,
    /// Git cannot tell.
    Outside,
}

impl Reason {
    /// The name in JSON reports.
    pub fn name(&self) -> &'static str {
        match self {
            Reason::Files => "files",
            Reason::Dependency(_) => "dependency",
            Reason::Input(_) => "input",
            Reason::Entry => "entry",
            Reason::Settings => "settings",
            Reason::Outside => "outside",
        }
    }

    /// The file or the folder that differs, where that is not the chart.
    pub fn path(&self) -> Option<&str> {
        if let Reason::Dependency(path) | Reason::Input(path) = self { Some(path) } else { None }
    }
}
