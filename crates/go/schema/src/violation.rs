use rutter_yaml::Step;

/// One way in which values break a schema, at the value that has to change.
///
/// Helm's report is a tree that shows every alternative of an `anyOf` or `oneOf`. Violations are only its leaves, and
/// of alternatives only those of the one that the value comes nearest to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The path from the root of the values. It ends at a key that the schema forbids, and at the map that lacks one.
    pub path: Vec<Step>,
    /// What is wrong there, in Helm's words.
    pub message: String,
    /// The value is not of the wanted type at all, so the rest of its schema was not applied.
    pub is_wrong_type: bool,
}

impl Violation {
    /// What to say of the value at `path`, which fits none of several alternatives, given the violations of each.
    pub(crate) fn of_nearest(path: Vec<Step>, alternatives: Vec<Vec<Violation>>) -> Vec<Violation> {
        let nearness = |violations: &Vec<Violation>| {
            let depths = violations.iter().map(|violation| (violation.path.len(), !violation.is_wrong_type));
            (depths.min(), std::cmp::Reverse(violations.len()))
        };
        let best = alternatives.iter().map(nearness).max();
        let mut nearest: Vec<_> = alternatives.into_iter().filter(|each| Some(nearness(each)) == best).collect();
        let is_here = |violation: &Violation| violation.path == path;
        if nearest.len() == 1 || !nearest.iter().flatten().all(is_here) {
            return nearest.swap_remove(0);
        }
        let messages: Vec<&str> = nearest.iter().filter_map(|each| Some(each.first()?.message.as_str())).collect();
        let is_wrong_type = nearest.iter().flatten().all(|violation| violation.is_wrong_type);
        vec![Violation { message: messages.join("; or "), path, is_wrong_type }]
    }
}
