//! Expected values are Helm's.

use rutter_semver::{Constraints, Dialect, Segment, Version};

fn outcome<T: ToString>(result: Result<T, rutter_semver::Error>) -> String {
    result.map_or_else(|error| error.to_string(), |value| value.to_string())
}

#[test]
fn versions_are_read_leniently() {
    let too_big =
        r#"error parsing version segment: strconv.ParseUint: parsing "18446744073709551616": value out of range"#;
    for (text, expected) in [
        ("v1.2", "1.2.0"),
        ("01.02.03", "1.2.3"),
        ("1-a+001", "1.0.0-a+001"),
        ("", "invalid semantic version"),
        ("1.28+", "invalid semantic version"),
        ("1.2.3.4", "invalid semantic version"),
        ("1.2.3-01", "version segment starts with 0"),
        ("18446744073709551616", too_big),
    ] {
        assert_eq!(outcome(Version::parse(text)), expected, "{text}");
    }
}

#[test]
fn strict_versions_need_all_three_numbers() {
    for (text, expected) in [
        ("1.2.3-a.1+b", "1.2.3-a.1+b"),
        ("", "version string empty"),
        ("1.2", "invalid semantic version"),
        ("v1.2.3", "invalid characters in version"),
        ("1.02.3", "version segment starts with 0"),
        ("1.2.3-a..b", "invalid prerelease string"),
        ("1.2.3+", "invalid metadata string"),
    ] {
        assert_eq!(outcome(Version::parse_strict(text)), expected, "{text}");
    }
}

#[test]
fn prereleases_sort_by_their_parts() {
    let ascending = ["1-2", "1-10", "1-A", "1-a", "1-a.1", "1-a.b", "1-rc10", "1-rc2", "1"];
    let versions = ascending.map(|text| Version::parse(text).unwrap());
    assert!(versions.is_sorted_by(|a, b| a < b));
    assert_eq!(Version::parse("v1+a"), Version::parse("1.0.0+b"));
}

#[test]
fn ranges_match() {
    let versions =
        ["0.0.3", "0.2.3", "1.2.0", "1.2.3-rc.1", "1.2.3", "1.3.5", "2.0.0"].map(|v| Version::parse(v).unwrap());
    for (range, expected) in [
        ("1.2", "0010100"),
        ("!=1.x", "1100001"),
        (">1.2", "0000011"),
        ("<=1.2", "1110100"),
        ("*", "1110111"),
        ("^*", "0000000"),
        ("~1.2.3", "0000100"),
        ("^0.2", "0100000"),
        ("^1.2.3-0", "0001110"),
        (">=1.0.0 <2.0.0-0", "0011110"),
        ("0.2 - 1.2.3 || 2", "0110101"),
    ] {
        let constraints = Constraints::parse(range).unwrap();
        let found = String::from_iter(versions.iter().map(|v| if constraints.matches(v) { '1' } else { '0' }));
        assert_eq!(found, expected, "{range}");
    }
}

#[test]
fn dialects_differ() {
    let many = format!("1{}", "||1".repeat(32));
    for (range, old, new) in [
        ("==1", "improper constraint: ==1", r#"improper constraint: "==1""#),
        ("1x", "constraint parser error", "constraint parser error"),
        (&many, "read", "too many constraint groups (max 32)"),
        (&format!("{:513}", 1), "read", "constraint string is too long (max 512 bytes)"),
    ] {
        let found = [Dialect::V3_4, Dialect::V3_5].map(|d| outcome(Constraints::parse_as(range, d).map(|_| "read")));
        assert_eq!(found, [old, new]);
    }
    let last = Version::parse("18446744073709551615").unwrap();
    let next = [Dialect::V3_4, Dialect::V3_5].map(|dialect| outcome(last.increment(Segment::Major, dialect)));
    assert_eq!(next, ["0.0.0", "major version increment would overflow uint64"]);
}

#[test]
fn any_text_is_read_or_refused_and_a_version_is_in_its_own_range() {
    let pieces =
        ["0", "1", "1.2.3", ".", "-", " - ", "+", "v", "x", "*", "|", "||", ",", " ", ">=", "~", "^", "a", "é"];
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..50_000 {
        let text = String::from_iter((0..below(8)).map(|_| pieces[below(pieces.len())]));
        let range = Constraints::parse(&text);
        let strict = Version::parse_strict(&text);
        match Version::parse(&text) {
            Ok(version) => assert!(range.unwrap().matches(&version), "{text}"),
            Err(_) => assert!(strict.is_err(), "{text}"),
        }
    }
}
