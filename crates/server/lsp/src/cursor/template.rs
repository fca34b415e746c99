//! The action and the word at an offset of a template.

use std::ops::Range;

/// From the `{{` to the `}}`, or to the end of the line if that is still missing.
pub(crate) fn action_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let search_end = (offset..=text.len().min(offset + 2)).rfind(|&end| text.is_char_boundary(end))?;
    let start = text[..search_end].rfind("{{")?;
    let rest = &text[start + 2..];
    let closed = rest.find("}}").filter(|&end| !rest[..end].contains("{{")).map(|end| start + 2 + end + 2);
    let line_end = text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length);
    match closed {
        Some(end) => (offset < end).then_some(start..end),
        None => (!text[start..offset.max(start)].contains('\n')).then_some(start..line_end),
    }
}

/// What is being typed in an action.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Word<'t> {
    /// A field of what comes before its dot, such as `.Values.image` or `$item`. That is empty for a field of the dot.
    Field(&'t str),
    Variable,
    /// The name of a template to call.
    Helper,
    Function,
}

/// The kind and the bytes of the word at an offset. `None` within a comment or any other string.
pub(crate) fn word_at<'t>(text: &'t str, action: &Range<usize>, offset: usize) -> Option<(Word<'t>, Range<usize>)> {
    let before = text.get(action.start + 2..offset)?;
    let end_of = |is_part: fn(char) -> bool| {
        offset + text[offset..action.end].find(|c| !is_part(c)).unwrap_or(action.end - offset)
    };
    if before.trim_start_matches(['-', ' ']).starts_with("/*") {
        return None;
    }
    if before.replace("\\\"", "").matches('"').count() % 2 == 1 {
        let (call, name) = before.rsplit_once('"')?;
        let is_call = ["include", "template"].iter().any(|word| call.trim_end().ends_with(word));
        let end = end_of(|c| !c.is_whitespace() && !"\"}".contains(c));
        return is_call.then_some((Word::Helper, offset - name.len()..end));
    }
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let head = before.trim_end_matches(is_in_name);
    let bytes = offset - (before.len() - head.len())..end_of(is_in_name);
    Some(match head.strip_suffix('.') {
        Some(chain) => (Word::Field(&chain[start_of_chain(chain)..]), bytes),
        None if head.ends_with('$') => (Word::Variable, bytes),
        None => (Word::Function, bytes),
    })
}

/// Where the operand starts that a text ends with. It may start with a pipeline in parentheses.
fn start_of_chain(text: &str) -> usize {
    let start = text.trim_end_matches(|c: char| c.is_alphanumeric() || "_.$".contains(c)).len();
    let mut depth = 0;
    for (at, c) in text[..start].char_indices().rev().take_while(|_| text[..start].ends_with(')')) {
        depth += i32::from(c == ')') - i32::from(c == '(');
        if depth == 0 {
            return at;
        }
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_in_unfinished_actions() {
        let table = [
            ("a: {{ .Values.im§\nb: {{ 1 }}", Some((Word::Field(".Values"), "im"))),
            ("{{ if (.Values.a).§b }}", Some((Word::Field("(.Values.a)"), "b"))),
            ("{{ toYaml .§", Some((Word::Field(""), ""))),
            ("{{ include \"web.§name\" . }}", Some((Word::Helper, "web.name"))),
            ("é{{ 1 | qu§ }}", Some((Word::Function, "qu"))),
            ("{{ $§ }}", Some((Word::Variable, ""))),
            ("{{ \"a.§\" }}", None),
            ("{{ 1 }} a.§", None),
        ];
        for (marked, wanted) in table {
            let (text, offset) = (marked.replace('§', ""), marked.find('§').unwrap());
            let word = action_at(&text, offset).and_then(|action| word_at(&text, &action, offset));
            assert_eq!(word.map(|(word, bytes)| (word, &text[bytes])), wanted, "{marked}");
        }
    }
}
