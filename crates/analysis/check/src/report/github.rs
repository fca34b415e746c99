use crate::{Finding, Location, Report, Severity};

pub(super) fn render(report: &Report) -> String {
    // The runner takes `##[` anywhere in a line for a command.
    report.shown().into_iter().map(command).collect::<String>() + &report.summary().replace("##[", "## [")
}

fn command(finding @ Finding { rule, severity, location, .. }: &Finding) -> String {
    let name = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    let Location { file, line, column, .. } = location;
    let file = escape(file).replace(':', "%3A").replace(',', "%2C");
    let text = escape(&super::description(finding));
    format!("::{name} file={file},line={line},col={column},title={}::{text}\n", rule.name())
}

fn escape(text: &str) -> String {
    super::printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
