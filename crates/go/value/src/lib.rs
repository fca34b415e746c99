//! Go's values, and how Go prints them.
//!
//! [`Value`] is what a running template handles: its maps are shared and mutable, and it stays on one thread.
//! [`Data`] is its frozen counterpart, which parsers produce and threads share. Both hold strings as [`Text`].
//! Every allocation here is paid from the budget in [`limits`].

mod blob;
#[doc(hidden)]
pub mod changes;
mod data;
mod entries;
pub mod fmt;
mod heap;
#[doc(hidden)]
pub mod helpers;
pub mod json;
pub mod limits;
mod list;
mod map;
mod object;
pub mod path;
#[doc(hidden)]
pub mod scan;
pub mod strconv;
mod text;
pub mod url;
pub mod utf8;
mod value;
#[doc(hidden)]
pub mod watch;

pub use blob::Blob;
pub use data::{Data, DataMap};
pub use heap::CycleSweep;
#[doc(hidden)]
pub use heap::drop_contents;
pub use list::{List, ListType};
pub use map::{Element, Map, MapType};
pub use object::Object;
pub use text::Text;
pub use value::{Kind, Value};
