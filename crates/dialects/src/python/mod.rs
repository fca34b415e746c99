//! Python's values on minijinja's: lists and dicts that can change, operators, and what its libraries do with them.

mod arguments;
mod budget;
mod containers;
mod datetime;
mod format;
mod json;
mod literal;
mod methods;
pub(crate) mod operators;
mod random;
mod repr;
mod values;
mod yaml_dump;
mod yaml_load;

pub(crate) use arguments::{Arguments, NAMED};
pub(crate) use budget::{Result, charge, descend, failure, list_fits, string_fits};
pub(crate) use containers::{Dict, List, adopt, map_leaves};
pub(crate) use datetime::{DateTime, strftime};
pub(crate) use format::check_format;
pub(crate) use json::{JsonStyle, from_json, to_json};
pub(crate) use literal::{literal, split_string, unescape};
pub(crate) use methods::{call_method, check_split, pairs};
pub(crate) use random::Random;
pub(crate) use repr::text;
pub(crate) use values::{defined, entries, hashable, integer, is_dict, is_list, items, tuple, weigh};
pub(crate) use yaml_dump::{YamlStyle, to_yaml};
pub(crate) use yaml_load::{from_scalar, load_node, load_yaml, plain_text, resolve};
