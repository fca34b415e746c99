//! What can be done to releases. Each module adds its methods to [`Workspace`](crate::Workspace), and returns data.

pub mod build;
pub mod bundle;
pub mod changed;
pub mod check;
pub mod dependencies;
pub mod diff;
pub mod editor;
pub mod fix;
pub mod images;
pub mod render;
pub mod test;
pub mod values;
