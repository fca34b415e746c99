//! Expected values are Helm's.

use rutter_regex::{Error, Regex};

fn replace(pattern: &str, text: &[u8], template: &str) -> Result<Vec<u8>, Error> {
    Regex::new(pattern.as_bytes())?.replace_all(text, template.as_bytes(), 1 << 20)
}

#[test]
fn matches_are_gos() {
    let cases: [(&str, &[u8], &[u8]); 14] = [
        (r"\w+", "aé b".as_bytes(), "<a>é <b>".as_bytes()),
        (r"\s", b"\x0b ", b"\x0b< >"),
        (r"a{,2}", b"aa{,2}", b"a<a{,2}>"),
        (r"{{.*}}", b"x{{ y }}", b"x<{{ y }}>"),
        (r"[[]+[a&&b]+", b"[[a&b", b"<[[a&b>"),
        (r"[\w-.]+", b"a-b.c", b"<a-b.c>"),
        (r"\Qa.b\E+", b"a.bb", b"<a.bb>"),
        (r"\<\101\x42\x{43}", b"<ABC", b"<<ABC>"),
        (r"(?i)k", "\u{212a}".as_bytes(), "<\u{212a}>".as_bytes()),
        (r"\p{Greek}+\P{Lu}", "aβγd".as_bytes(), "a<βγd>".as_bytes()),
        (r"a*", b"baaac", b"<>b<aaa>c<>"),
        (r"(?m)^", b"a\nb\n", b"<>a\n<>b\n<>"),
        (r"[^a]", b"a\xff\xe4\xb8", b"a<\xff><\xe4><\xb8>"),
        (r"\x{fffd}", b"a\xff", b"a<\xff>"),
    ];
    for (pattern, text, expected) in cases {
        assert_eq!(replace(pattern, text, "<$0>").unwrap(), expected, "{pattern}");
    }
}

#[test]
fn templates_name_groups() {
    for (pattern, template, expected) in
        [("(a)(b)", "$2$1|${1}x|$1x|$3|$$1|$|${1|$01", "ba|ax|||$1|$|${1|"), ("(?P<n>a)|(?<n>b)", "<$n>", "<a><b>")]
    {
        assert_eq!(replace(pattern, b"ab", template).unwrap(), expected.as_bytes());
    }
}

#[test]
fn errors_are_gos() {
    for (pattern, expected) in [
        ("(a", "missing closing ): `(a`"),
        ("a)", "unexpected ): `a)`"),
        ("x[a", "missing closing ]: `[a`"),
        ("a**", "invalid nested repetition operator: `**`"),
        ("*", "missing argument to repetition operator: `*`"),
        ("(a{500}){3}", "invalid repeat count: `{3}`"),
        ("(?!a)", "invalid or unsupported Perl syntax: `(?!`"),
        ("(?<=a)b", "invalid named capture: `(?<=a)b`"),
        (r"(a)\1", r"invalid escape sequence: `\1`"),
        ("[z-a]", "invalid character class range: `z-a`"),
        (r"\p{Grek}", r"invalid character class range: `\p{Grek}`"),
    ] {
        assert_eq!(replace(pattern, b"", "").unwrap_err().to_string(), format!("error parsing regexp: {expected}"));
    }
}

#[test]
fn nesting_and_growth_are_bounded() {
    let nested = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(replace(&format!("{}|.x", nested(240)), "aé".as_bytes(), "b").unwrap(), "bé".as_bytes());
    assert!(matches!(
        replace(&nested(50_000), b"", ""),
        Err(Error::Syntax { problem: "expression nests too deeply", .. })
    ));
    assert_eq!(replace("", &[b'a'; 2000], &"b".repeat(2000)), Err(Error::TooLong));
}

#[test]
fn any_pattern_is_read_or_refused_and_both_engines_agree() {
    let pieces: Vec<&str> =
        r"a b é . * + ? | ( ) (?i) (?: (?P<n> [ ] [^ - { } {2} \ \b \W \p \x \Q ^ $ [: 1".split(' ').collect();
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let text = b"aab-A1 {b}\nba";
    for _ in 0..3000 {
        let pattern = String::from_iter((0..below(7)).map(|_| pieces[below(pieces.len())]));
        let Ok(regex) = Regex::new(pattern.as_bytes()) else { continue };
        let at_first = Vec::from_iter(regex.find_all(text).unwrap());
        // A long text moves the pattern to the full engine for good.
        drop(regex.find_all(&[b'a'; 10_000]).unwrap());
        assert_eq!(Vec::from_iter(regex.find_all(text).unwrap()), at_first, "{pattern}");
    }
}

fn steps_to_find_all(pattern: &str, text: &str) -> u64 {
    let regex = Regex::new(pattern.as_bytes()).unwrap();
    rutter_value::limits::measure(|| regex.find_all(text.as_bytes()).unwrap().count()).1
}

#[test]
fn a_search_pays_for_what_it_reads_past_its_match() {
    let text = "a".repeat(4000);
    assert!(steps_to_find_all("a*b|a", &text) > 4000 * 4000 / 10);
    assert!(steps_to_find_all("[ab]", &text) < 100_000);
}

#[test]
fn a_search_pays_for_the_states_that_it_builds() {
    let text: String = (0..4000u32).map(|number| format!("{:016b}", number.wrapping_mul(40503) as u16)).collect();
    assert!(steps_to_find_all("[01]*1[01]{20}2", &text) > 10 * text.len() as u64);
    assert!(steps_to_find_all("[01]{21}2", &text) < text.len() as u64);
}

/// A pattern changes engines once it has searched enough.
#[test]
fn both_engines_find_the_same() {
    let patterns =
        [r"\b", r"\B", "", "a*", "a*?", "(a|ab)(c|bcd)?", "(?m)^|$", "^a", r"(\w+) (é)?", "(?i)É+", "a+$", "(b*)(c)|d"];
    for pattern in patterns {
        let fresh = || Regex::new(pattern.as_bytes()).unwrap();
        let worn = fresh();
        worn.is_match(&[b'-'; 200_000]).unwrap();
        for text in ["", "a", "abcd aab\nba bbc a", "aé éÉ ab é\n"] {
            let replace = |regex: &Regex| regex.replace_all(text.as_bytes(), b"<$0|$1|$2>", 999).unwrap();
            assert_eq!(replace(&worn), replace(&fresh()), "{pattern} in {text}");
        }
    }
}
