//! The filters and tests of Jinja, Ansible and Salt, where minijinja lacks them or differs.

mod collections;
mod data;
mod guarded;
mod jinja;
mod network;
mod paths;
mod patterns;
mod predicates;
mod regex;
mod selection;
mod strings;
mod table;
mod traverse;
mod world;

use std::sync::Arc;

use minijinja::Environment;

pub(crate) use patterns::matches_glob;
use table::{add_filter, add_filters, add_tests};
pub(crate) use traverse::traverse;
pub(crate) use world::World;

pub(crate) fn add_jinja(environment: &mut Environment) {
    jinja::add_to(environment);
    guarded::add_to(environment);
    selection::add_to(environment);
}

pub(crate) fn add_ansible(environment: &mut Environment, world: &Arc<World>) {
    for filters in [
        collections::SHARED,
        collections::ANSIBLE,
        data::ANSIBLE,
        paths::ANSIBLE,
        patterns::ANSIBLE,
        strings::ANSIBLE,
        predicates::AS_FILTERS,
    ] {
        add_filters(environment, filters);
    }
    // The network filters have moved from Ansible itself to one collection and then another. Roles use all three names.
    for collection in ["", "ansible.netcommon.", "ansible.utils."] {
        for &(name, filter) in network::FILTERS {
            add_filter(environment, format!("{collection}{name}"), filter);
        }
    }
    world::add_to(environment, world);
    add_tests(environment, predicates::ANSIBLE);
}

pub(crate) fn add_salt(environment: &mut Environment) {
    for filters in [collections::SHARED, data::SALT, patterns::SALT, strings::SALT] {
        add_filters(environment, filters);
    }
    add_filters(environment, traverse::SALT);
    add_tests(environment, predicates::SALT);
}
