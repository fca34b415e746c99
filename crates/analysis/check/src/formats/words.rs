//! The words for the parts of a finding that several formats share.

use rutter_yaml::show_path;

use crate::finding::Finding;

impl Finding {
    /// The message and the advice, for the formats that have one text for both.
    pub(crate) fn description(&self) -> String {
        let witness = self.witness.as_ref().map(|witness| format!("\nTo see it: {}", witness.command));
        format!("{}\nFix: {}{}", self.message, self.fix, witness.unwrap_or_default())
    }

    /// The object and the field, as in `Service web, at spec.type`.
    pub fn object_and_field(&self) -> Option<String> {
        let object = self.object.as_ref()?;
        Some(format!("{}, at {}", format!("{} {}", object.kind, object.name).trim_end(), show_path(&self.field)))
    }

    pub(super) fn values_files(&self) -> Option<String> {
        Some(self.origin.values_files.join(", ")).filter(|names| !names.is_empty())
    }

    pub(super) fn kube_version(&self) -> Option<String> {
        self.origin.kube_minor.map(|minor| format!("1.{minor}"))
    }
}
