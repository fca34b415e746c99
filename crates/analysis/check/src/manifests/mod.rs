//! Checks YAML as the objects of one release, and finds the source line to blame for each violation.

mod object_checker;
mod recheck;
mod under_indented_list;
mod violations;

pub(crate) use object_checker::ObjectChecker;
