//! A reference to an object that another release makes is not dangling.

use std::collections::BTreeSet;

use rutter_kube::ObjectName;

use super::Report;

impl Report {
    /// The objects that listed or declared releases name and lack, each with the title of such a release.
    pub fn missing_objects(&self) -> BTreeSet<(ObjectName, String)> {
        let all = self.findings.iter().flat_map(|finding| &finding.evidence.missing_objects);
        all.filter(|(_, release)| !release.is_empty()).cloned().collect()
    }

    /// Takes out the findings that are only about some of [`Report::missing_objects`].
    pub fn drop_references_to(&mut self, made_elsewhere: &BTreeSet<(ObjectName, String)>) {
        self.findings.retain(|finding| {
            let missing = &finding.evidence.missing_objects;
            missing.is_empty() || !missing.iter().all(|each| made_elsewhere.contains(each))
        });
    }

    /// Records which release the findings are of.
    pub fn set_owner_of_references(&mut self, title: &str) {
        for (_, release) in self.findings.iter_mut().flat_map(|finding| &mut finding.evidence.missing_objects) {
            title.clone_into(release);
        }
    }
}
