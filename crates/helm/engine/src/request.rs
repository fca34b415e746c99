//! One run of `helm template`, from plain data to the bytes that it prints.

use rutter_chart::PostRendering;
use rutter_chart::values::UserValues;

use crate::error::{Error, Stage};
use crate::layout::{Layout, OutputFile};
use crate::options::Options;
use crate::renderer::Renderer;
use crate::rendering::Rendering;

/// All that `helm template` is asked for, but the chart. The command makes one of its flags, `batch` of each entry in its
/// list, and the library of a `Release`.
#[derive(Clone, Debug)]
pub struct Request {
    pub values: UserValues,
    pub options: Options,
    pub layout: Layout,
}

/// What a [`Request`] gave. Helm may write files and print text, and fail all the same, so an error is only one part.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The files for the output folder, if the layout asks for them.
    pub files: Vec<OutputFile>,
    /// The bytes for standard output.
    pub text: Vec<u8>,
    /// Empty if the render itself failed, but for the warnings from reading the chart and the values.
    pub rendering: Rendering,
    pub error: Option<Error>,
}

impl Request {
    pub fn run(&self, renderer: &Renderer) -> Outcome {
        let mut outcome = match renderer.render(self.values.as_map(), &self.options, None) {
            Ok(rendering) => {
                let mut outcome = Outcome { rendering, ..Outcome::default() };
                outcome.error = self.lay_out(renderer, &mut outcome).err();
                outcome
            }
            Err(error) if self.layout.debug && error.is_during_render() => self.show_failed(renderer, error),
            Err(error) => Outcome { error: Some(error), ..Outcome::default() },
        };
        // A value that was lost on reading may be why the render failed, so these are given even then.
        let warnings = &mut outcome.rendering.warnings;
        if warnings.is_empty() {
            warnings.clone_from(&renderer.chart().warnings);
        }
        warnings.splice(..0, self.values.warnings().iter().cloned());
        outcome
    }

    fn lay_out(&self, renderer: &Renderer, outcome: &mut Outcome) -> Result<(), Error> {
        let Request { layout, options, .. } = self;
        let helm = renderer.helm();
        // With an output folder, Helm writes the documents as they are, and goes on with an empty string.
        let nothing = Rendering::default();
        let (printed, written) =
            if layout.as_files { (&nothing, &outcome.rendering) } else { (&outcome.rendering, &nothing) };
        let mut text = layout.text_without_hooks(printed);
        let files = layout.files(written);
        // The files in `crds/` are read only now.
        renderer.chart().check_reads().map_err(Stage::Execution.error())?;
        if let Some(post_renderer) = &options.post_renderer
            && helm.post_rendering == PostRendering::Text
        {
            text = post_renderer.filter(&text).map_err(Stage::PostRender.error())?;
        }
        outcome.files = files;
        outcome.text = layout.select(layout.add_hooks(text, printed), helm).map_err(Stage::Selection.error())?;
        Ok(())
    }

    /// `--debug` prints what the templates wrote, though it is not YAML.
    fn show_failed(&self, renderer: &Renderer, error: Error) -> Outcome {
        let files = if let Error::Manifest(rendering) = &error { &rendering.files[..] } else { &[] };
        let (text, error) = match self.layout.select(Layout::unchecked_text(files), renderer.helm()) {
            Ok(text) => (text, error),
            Err(_) if renderer.helm().render_error_beats_show_only => (Vec::new(), error),
            Err(not_found) => {
                let hidden = match error.explanation() {
                    Some(explanation) => format!("{error}\nCause: {explanation}"),
                    None => error.to_string(),
                };
                (Vec::new(), Error::Refused { stage: Stage::Selection, cause: not_found.explained(hidden) })
            }
        };
        Outcome { text, error: Some(error), ..Outcome::default() }
    }
}
