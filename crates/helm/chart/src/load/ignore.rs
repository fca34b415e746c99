//! `.helmignore`, which only looks like `.gitignore`.

use rutter_value::Text;

use crate::{Error, Pattern, path};

const LONGEST_LINE: usize = 64 * 1024 - 1;

pub(super) struct IgnoreRules(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    negated: bool,
    folders_only: bool,
    whole_path: bool,
}

impl IgnoreRules {
    pub fn parse(source: &Text) -> Result<IgnoreRules, Error> {
        let mut rules = Vec::new();
        let mut offset = 0;
        for (index, line) in source.to_str().split('\n').chain(["templates/.?*"]).enumerate() {
            let refused = |cause| {
                let error = Error::invalid(cause).explained(format!(".helmignore, line {}", index + 1));
                error.in_file(".helmignore", source).at(offset)
            };
            rules.extend(Rule::parse(line).map_err(refused)?);
            offset += line.len() + 1;
        }
        Ok(IgnoreRules(rules))
    }

    /// Whether a walk would leave a file out, for its own name or for that of a folder above it.
    pub fn ignores_with_folders(&self, file: &str) -> bool {
        self.ignores(file, false) || file.match_indices('/').any(|(end, _)| self.ignores(&file[..end], true))
    }

    pub fn ignores(&self, name: &str, is_folder: bool) -> bool {
        let base = path::base(name);
        // In Helm, `!` ignores everything that does not match; it brings nothing back.
        self.0.iter().any(|rule| {
            let applies = is_folder || !rule.folders_only;
            rule.negated != (applies && rule.pattern.matches(if rule.whole_path { name } else { base }) == Some(true))
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Option<Rule>, &'static str> {
        if line.len() > LONGEST_LINE {
            return Err("bufio.Scanner: token too long");
        }
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(None);
        }
        if line.contains("**") {
            return Err("double-star (**) syntax is not supported");
        }
        // Helm tests a pattern on this one name, and so misses some errors.
        if line.contains(['[', '\\']) && Pattern::new(line).matches("abc").is_none() {
            return Err("syntax error in pattern");
        }
        let positive = line.strip_prefix('!').unwrap_or(line);
        let pattern = positive.strip_suffix('/').unwrap_or(positive);
        Ok(Some(Rule {
            pattern: Pattern::new(pattern.strip_prefix('/').unwrap_or(pattern)),
            negated: line.starts_with('!'),
            folders_only: positive.ends_with('/'),
            whole_path: pattern.contains('/'),
        }))
    }
}
