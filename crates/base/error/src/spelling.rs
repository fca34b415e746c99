/// Returns the candidate that `word` is most likely a misspelling of.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let (word, most) = (word.to_lowercase(), (word.len() / 3).clamp(1, 4));
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_part = |short: &str, long: &str| short.len() >= 5 && (long.starts_with(short) || long.ends_with(short));
        let edits = (word.len().abs_diff(candidate.len()) <= most && word.len() < 100)
            .then(|| strsim::osa_distance(&word, &candidate));
        edits
            .filter(|&edits| edits <= most)
            .or((is_part(&word, &candidate) || is_part(&candidate, &word)).then_some(most + 1))
    };
    candidates
        .into_iter()
        .filter(|candidate| !are_opposites(&word, candidate))
        .filter_map(|candidate| Some((distance(candidate)?, candidate)))
        .min()
        .map(|(_, best)| best)
}

/// Whether two names differ in a pair of words such as "include" and "exclude". Neither is then a typo of the other.
pub fn are_opposites(a: &str, b: &str) -> bool {
    #[rustfmt::skip]
    const PAIRS: [(&str, &str); 11] = [
        ("include", "exclude"), ("min", "max"), ("enable", "disable"), ("ingress", "egress"), ("internal", "external"),
        ("import", "export"), ("input", "output"), ("inbound", "outbound"), ("encrypt", "decrypt"), ("encode", "decode"),
        ("secure", "insecure"),
    ];
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let becomes =
        |from: &str, to: &str, (one, other): &(&str, &str)| from.contains(one) && from.replace(one, other) == to;
    PAIRS.iter().any(|pair| becomes(&a, &b, pair) || becomes(&b, &a, pair))
}
