//! Renders a release of a chart. This is the one way from a chart to its manifests.
//!
//! A [`Renderer`] holds a chart and its compiled templates, and threads can share it. [`Renderer::render`] takes a
//! release through every stage (`stages`), within one budget, and gives a [`Rendering`] or the [`Error`] of the stage
//! that stopped. `lint` and `check` call that. A [`Request`] is all that `helm template` is asked for, and
//! [`Request::run`] lays the rendering out as that command prints or writes it. A [`Harness`] runs the same stages
//! for a unit test, without those that only Helm's commands have.

mod error;
mod execute;
mod file_filter;
mod functions;
mod glob;
mod harness;
mod kube_version;
mod layout;
mod lookup;
mod manifests;
mod memo;
mod objects;
mod options;
mod post_render;
mod renderer;
mod rendering;
mod request;
#[doc(hidden)]
pub mod reuse;
mod schemas;
mod stages;
mod template_sets;
mod tracer;
mod wording;

pub use error::{Error, SchemaFailure, Stage};
pub use file_filter::FileFilter;
pub use functions::{TPL_FILE, functions, render_text, without_no_value};
pub use harness::Harness;
pub use kube_version::KubeVersion;
pub use layout::{Layout, OutputFile};
pub use lookup::{Lookup, SavedObjects};
pub use manifests::{
    Document, HOOK_ANNOTATION, HOOK_EVENTS, Hook, Manifests, Rejected, RenderedFile, document_spans, split_documents,
};
pub use options::{Mode, Options};
pub use post_render::PostRenderer;
pub use renderer::{ProgramCache, Renderer};
pub use rendering::Rendering;
pub use request::{Outcome, Request};
pub use rutter_value::limits::Cancellation;
pub use schemas::{RemoteSchemas, read_remote_schema, validate_values};
pub use stages::{RELEASE_NAME_RULE, is_release_name};
pub use tracer::ReleaseTracer;
