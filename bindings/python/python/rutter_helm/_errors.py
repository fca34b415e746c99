"""The exceptions."""


class Error(Exception):
    """A chart could not be loaded or rendered. Its text is Helm's."""

    kind: str = "other"
    """What it is about: io, chart, values, schema, release, template, manifest, limit or internal."""
    file: str | None = None
    line: int | None = None
    explanation: str | None = None
    """The cause, where Helm's words leave it out."""


class TemplateError(Error):
    """A template does not parse, or failed, as `required` and `fail` make it do."""


class LimitError(Error):
    """A limit on size, depth or work was met."""


class InternalError(Error):
    """A bug in rutter itself. The file and the line are in rutter's source."""


def make(message: str, kind: str, file: str | None, line: int | None, explanation: str | None) -> Error:
    error = {"template": TemplateError, "limit": LimitError, "internal": InternalError}.get(kind, Error)(message)
    error.kind, error.file, error.line, error.explanation = kind, file, line, explanation
    if explanation:
        error.add_note(f"Cause: {explanation}")
    return error
