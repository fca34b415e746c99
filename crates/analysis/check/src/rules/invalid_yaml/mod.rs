//! Finds the line to blame for invalid YAML. A parser stops where it notices, which is often a line later, so this
//! module tries things out: it cuts the document short, and shifts blocks, until the error goes.

mod repair;

use std::ops::Range;

use rutter_chart::HelmVersion;
use rutter_report::{Secrets, Severity};
use rutter_report::{SourceFile, Span, count_lines};
use rutter_value::Text;

use crate::checked_file::CheckedFile;
use crate::clean_documents::CleanDocumentCache;
use crate::edits;
use crate::finding::{Excerpt, Finding, Fix};
use crate::rule::{Rule, RuleInfo};
use crate::source::{contains, indent_of, reindented};
use crate::source_map::{Trail, Write};

pub(super) const INFO: RuleInfo = RuleInfo {
    name: "invalid-yaml",
    severity: Severity::Error,
    summary: "A file, or what a template wrote, is not YAML.",
    page: r"
An error.

A block has `nindent 12` where 16 is needed, or a line is indented with a tab. The finding shows the rendered lines.
",
    example: r"
# values.yaml
 settings: {a: b, c: d}
# templates/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: shop}
 data:
   host: example.com
-  {{- toYaml .Values.settings | nindent 4 }}
+  {{- toYaml .Values.settings | nindent 2 }}
",
    ..RuleInfo::DEFAULTS
};

/// How many bytes may be parsed again in the search for the last good line.
const MAX_REPARSED: usize = 32 << 20;
const COLON_ADVICE: &str = "put a colon and a space after the key";
const CONTEXT: usize = 3;

/// A document that is not YAML, with the first line that cannot be read.
struct InvalidDocument<'a> {
    output: &'a CheckedFile<'a>,
    text: &'a Text,
    /// Where the document starts in the output.
    base: usize,
    lines: Vec<Range<usize>>,
    /// The first line that cannot be read, and the byte to follow back.
    line: usize,
    offset: usize,
}

pub(crate) fn validate(document: &Text) -> Result<(), rutter_yaml::Error> {
    rutter_yaml::read_keys(document, &[]).map(drop)
}

/// The first document of a plain file that is not YAML.
pub(crate) fn first_error(file: &SourceFile, helm: &HelmVersion) -> Option<Finding> {
    rutter_engine::document_spans(&file.text, helm.splitting).into_iter().find_map(|span| {
        let document = file.text.slice(span.clone());
        let error = validate(&document).err()?;
        Some(diagnose(&CheckedFile::plain(file), span.start, &document, &error, &CleanDocumentCache::default()))
    })
}

/// The finding for a document that starts at `base` in its file. Each guess at the cause is tried in turn, the surest
/// first.
pub(crate) fn diagnose(
    output: &CheckedFile,
    base: usize,
    document: &Text,
    error: &rutter_yaml::Error,
    cache: &CleanDocumentCache,
) -> Finding {
    let invalid = InvalidDocument::new(output, base, document, error);
    let trail = output.trail(base + invalid.offset);
    let fix = invalid
        .stray_character(error)
        .or_else(|| output.join_near(base + invalid.offset))
        .or_else(|| invalid.ragged(&trail))
        .or_else(|| invalid.missing_colon_above())
        .or_else(|| invalid.best_repair(cache))
        .or_else(|| invalid.candidates().into_iter().find_map(|line| output.join(invalid.start(line))))
        .or_else(|| invalid.misindented_above(&trail))
        .unwrap_or_else(|| invalid.own_line(&trail, error));
    let cause = error.problem();
    let mut finding = Finding::traced(Rule::InvalidYaml, format!("invalid YAML: {cause}"), fix, &trail);
    finding.evidence.is_layout = true;
    finding.rendered = (output.source.text != output.text).then(|| invalid.excerpt());
    finding
}

impl<'a> InvalidDocument<'a> {
    fn new(output: &'a CheckedFile, base: usize, text: &'a Text, error: &rutter_yaml::Error) -> InvalidDocument<'a> {
        let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
        let lines: Vec<_> = ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect();
        let at = error.offset().min(text.trim_ascii_end().len().saturating_sub(1));
        let noticed = count_lines(&text[..at]);
        let mut candidates = (0..=noticed).rev().take((MAX_REPARSED / text.len().max(1)).min(300));
        let line = candidates.find(|&line| validate(&text.slice(..lines[line].start)).is_ok()).unwrap_or(noticed);
        let first = lines[line].start + indent_of(&text[lines[line].clone()]);
        InvalidDocument { output, text, base, offset: if line == noticed { at.max(first) } else { first }, lines, line }
    }

    fn content(&self, line: usize) -> &[u8] {
        self.text[self.lines[line].clone()].trim_ascii()
    }

    fn indent(&self, line: usize) -> usize {
        indent_of(&self.text[self.lines[line].clone()])
    }

    /// The offset in the output of a line's first byte that is not a space.
    fn start(&self, line: usize) -> usize {
        self.base + self.lines[line].start + self.indent(line)
    }

    /// The nearest line above that holds more than a comment.
    fn above(&self, line: usize) -> Option<usize> {
        (0..line).rfind(|&above| self.content(above).first().is_some_and(|&first| first != b'#'))
    }

    /// The indent that the lines above lead one to expect.
    fn expected_indent(&self, line: usize) -> Option<usize> {
        let above = self.above(line)?;
        let content = self.content(above);
        let opens = content.ends_with(b":") || content.ends_with(b"|") || content.ends_with(b"|-");
        Some(
            self.indent(above)
                + 2 * usize::from(content.starts_with(b"- ") && contains(content, ":"))
                + 2 * usize::from(opens),
        )
    }

    /// The document up to a line, with a block moved to start at another indent.
    fn shifted(&self, block: &Range<usize>, indent: usize, end: usize) -> Text {
        let span = self.lines[block.start].start..self.lines[block.end - 1].end;
        reindented(&self.text[..self.lines[end - 1].end], span, indent).0
    }

    /// Whether the error goes, or moves past its line, once these lines start at another indent.
    fn is_fixed_by(&self, block: &Range<usize>, indent: usize) -> bool {
        validate(&self.shifted(block, indent, block.end.max(self.line + 1))).is_ok()
    }

    /// The lines that an action printed, given the one that it was followed from.
    fn block(&self, write: Option<&Write>, line: usize) -> Range<usize> {
        write.map_or(line..line + 1, |write| write.lines_around(line, self.lines.len()))
    }

    fn stray_character(&self, error: &rutter_yaml::Error) -> Option<Fix> {
        let line = self.lines[self.line].clone();
        if let Some(tab) = self.text[line.clone()][..self.indent(self.line)].iter().position(|&byte| byte == b'\t') {
            return Some(Fix::new(
                &self.output.author(self.base + line.start + tab),
                "indent with spaces: YAML takes no tabs",
            ));
        }
        let explanation = rutter_chart::explain_yaml(self.text, error)?;
        Some(match explanation.line.map(|line| line - 1).filter(|&line| line < self.lines.len()) {
            Some(line) => {
                Fix::new(&self.output.author(self.start(line)), format!("this line {}", explanation.description))
            }
            None => Fix::new(&self.output.source.at(0), explanation.to_string()),
        })
    }

    fn ragged(&self, trail: &Trail) -> Option<Fix> {
        let above = || self.output.ragged_block(&self.output.trail(self.start(self.above(self.line)?)));
        self.output.ragged_block(trail).or_else(above)
    }

    /// A map's first key without its colon reads as text, and the second key gets the error.
    fn missing_colon_above(&self) -> Option<Fix> {
        let above = self.above(self.line)?;
        let content = self.content(above);
        let item = self.content(above).strip_prefix(b"- ");
        let is_first = item.is_some() || self.above(above).is_none_or(|opener| self.content(opener).ends_with(b":"));
        let key = self.indent(above) + if item.is_some() { 2 } else { 0 };
        let is_aligned = key == self.indent(self.line) || key + 2 == self.indent(self.line) && !content.contains(&b' ');
        let is_text = !contains(content, ": ")
            && !content.ends_with(b":")
            && item.unwrap_or(content).first().is_some_and(u8::is_ascii_alphabetic);
        // `toYaml` forgets no colon.
        let is_typed = || self.output.trail(self.start(above)).data.is_none_or(|data| !data.is_serialized);
        (is_first && is_aligned && is_text && is_typed())
            .then(|| Fix::new(&self.output.author(self.start(above)), COLON_ADVICE))
    }

    /// The line in error may be right, and the block above it out of step.
    fn misindented_above(&self, trail: &Trail) -> Option<Fix> {
        let above = self.above(self.line)?;
        let wanted = self.indent(self.line);
        let earlier = self.output.trail(self.start(above));
        let write = earlier.fork(trail).filter(|write| write.printed.is_some());
        let block = self.block(write, above);
        let span = self.output.or_own(write.map(|write| &write.span).or(earlier.author()), self.start(above));
        let is_expected = self.expected_indent(block.start) == Some(wanted)
            || write.is_some_and(|write| indent_of(write.span.line()) == wanted && wanted > 0);
        let is_culprit = block.end <= self.line
            && is_expected
            && self.indent(block.start) != wanted
            && self.is_fixed_by(&block, wanted);
        is_culprit.then(|| self.indent_fix(&span, write, &block, wanted))
    }

    fn own_line(&self, trail: &Trail, error: &rutter_yaml::Error) -> Fix {
        // What is YAML by itself was only put in the wrong place.
        let is_whole = |write: &&Write| {
            write
                .printed
                .as_ref()
                .is_some_and(|(text, _)| !text.trim_ascii().contains(&b'\n') || validate(text).is_ok())
        };
        let write = trail.writes.iter().find(is_whole);
        let span = self.output.or_own(write.map(|write| &write.span).or(trail.author()), self.base + self.offset);
        let block = self.block(write, self.line);
        let printed = write.and_then(|write| write.printed.as_ref()).map(|(text, _)| text.trim_ascii());
        let first = printed.and_then(|text| text.split(|&byte| byte == b'\n').next());
        if first.is_some_and(|first| !self.content(block.start).starts_with(first.trim_ascii())) {
            let fix = if block.len() > 1 {
                "start this block on a line of its own, with `nindent`"
            } else {
                "add `| quote`, or for a map `| nindent`"
            };
            return Fix::new(&span, fix);
        }
        let near = [
            write.map(|write| indent_of(write.span.line())).filter(|&own| own > 0),
            self.expected_indent(block.start),
            self.above(block.start).map(|above| self.indent(above)),
        ];
        let outer = (0..block.start).rev().take(50).map(|line| self.indent(line));
        let mut indents: Vec<usize> = near.into_iter().flatten().chain(outer).collect();
        indents.dedup();
        let fixing = indents
            .into_iter()
            .take(8)
            .find(|&indent| indent != self.indent(block.start) && self.is_fixed_by(&block, indent));
        let lacks_colon = error.kind() == rutter_yaml::ErrorKind::MissingColon;
        let fix = match fixing.filter(|_| !lacks_colon) {
            Some(indent) => return self.indent_fix(&span, write, &block, indent),
            None if block.len() > 1 => "indent all its lines alike, with `{{-` and `nindent`",
            None if self.content(self.line).iter().filter(|&&byte| byte == b'"').count() % 2 == 1 => "close the quotes",
            None if lacks_colon => COLON_ADVICE,
            None => "check this line's indent and brackets, and quote a value that has special characters",
        };
        Fix::new(&span, fix)
    }

    fn indent_fix(&self, span: &Span, write: Option<&Write>, block: &Range<usize>, wanted: usize) -> Fix {
        let now = self.indent(block.start);
        let advice = match write.and_then(|write| write.printed.as_ref()) {
            Some((text, _)) if text.starts_with(b"\n") => {
                let own =
                    text.split(|&byte| byte == b'\n').find(|line| !line.trim_ascii().is_empty()).map_or(0, indent_of);
                format!("indent this block by {}, not {own}", (own + wanted).saturating_sub(now))
            }
            _ => format!("indent this so that it has {wanted} spaces in the output, not {now}"),
        };
        let edit =
            if write.is_some() { edits::shift_action(span, now, wanted) } else { edits::shift_line(span, now, wanted) };
        Fix::new(span, advice).with_edits(edit)
    }

    fn excerpt(&self) -> Excerpt {
        let first = self.line.saturating_sub(CONTEXT);
        let shown = || self.lines[first..].iter().take(self.line - first + CONTEXT);
        let text_of = |span: Range<usize>| String::from_utf8_lossy(self.text[span].trim_ascii_end()).into_owned();
        let secret_values = rutter_kube::secrets::find(self.text);
        let masked = |line: &Range<usize>| {
            let inside =
                secret_values.iter().filter(|value| value.span.start < line.end && value.span.end > line.start);
            match inside.map(|value| value.span.start.max(line.start)).min() {
                Some(start) => String::from_utf8_lossy(&self.text[line.start..start]).into_owned() + Secrets::MASK,
                None => text_of(line.clone()),
            }
        };
        Excerpt {
            first_line: first + 1,
            lines: shown().cloned().map(text_of).collect(),
            marked: self.line - first,
            masked_lines: shown().map(masked).collect(),
        }
    }
}
