//! What comparing with Helm's output cannot show: seeds, the clock, limits, and that keys are valid.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::traits::PublicKeyParts;
use rutter_sprig::Environment;
use rutter_template::{Cause, Error, Functions, Runtime, TemplateSet};
use rutter_value::limits::{Budget, Exceeded, Limits};
use rutter_value::{CycleSweep, Value};
use sha2::{Digest, Sha256};

fn functions() -> Arc<Functions> {
    let mut functions = Functions::new();
    rutter_sprig::register(&mut functions);
    functions.into()
}

fn render_with(functions: &Arc<Functions>, source: &str, seed: Option<&str>) -> Result<String, Error> {
    let _sweep = CycleSweep::begin();
    let mut set = TemplateSet::new("test", functions.clone());
    set.parse("test", source)?;
    let mut runtime = Runtime::new(&set);
    let environment = runtime.state::<Environment>();
    environment.seed = seed.map(String::from);
    environment.now = Some(UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    environment.zone = Some("Asia/Kolkata".into());
    Ok(runtime.execute("test", Value::Nil)?.to_string())
}

fn render(source: &str, seed: Option<&str>) -> String {
    render_with(&functions(), source, seed).unwrap()
}

fn budget(steps: u64) -> Budget {
    let mut limits = Limits::default();
    limits.steps = steps;
    limits.string_size = 1 << 20;
    limits.list_items = 100_000;
    Budget::begin(limits)
}

fn der(pem: &str) -> Vec<u8> {
    let body = String::from_iter(pem.lines().filter(|line| !line.starts_with("-----")));
    base64::prelude::BASE64_STANDARD.decode(body).unwrap()
}

#[test]
fn a_seed_repeats_everything_random() {
    for call in [
        "randAlphaNum 20",
        "randBytes 20",
        "randInt 0 1000000000",
        "uuidv4",
        r#"shuffle "abcdefghijklmnopqrst""#,
        r#"encryptAES "k" "text""#,
        r#"bcrypt "pw""#,
        r#"genPrivateKey "ecdsa""#,
        r#"genPrivateKey "dsa""#,
        r#"genCA "ca" 1"#,
    ] {
        let source = format!("{{{{ {call} }}}}");
        let [first, again, other, free, free_again] =
            [Some("a"), Some("a"), Some("b"), None, None].map(|seed| render(&source, seed));
        assert!(first == again && first != other && free != free_again, "{call}");
    }
}

#[test]
fn reading_a_certificate_changes_no_later_draw() {
    let ending = |reading| render(&format!(r#"{{{{ $_ := (genCA "ca" 1){reading} }}}}{{{{ uuidv4 }}}}"#), Some("a"));
    assert_eq!(ending(""), ending(".Key"));
}

#[test]
fn the_clock_and_zone_can_be_set() {
    let source =
        r#"{{ now }}|{{ date "15:04" "no date" }}|{{ ago 1699999939 }}|{{ toDate "2006" "2020" | unixEpoch }}"#;
    assert_eq!(render(source, None), "2023-11-15 03:43:20 +0530 IST|03:43|1m1s|1577817000");
}

#[test]
fn a_certificate_holds_its_key_and_its_issuers_signature() {
    let source = r#"{{ $ca := genCA "ca" 1 }}{{ $c := genSignedCert "a" nil nil 365 $ca }}
        {{- $ca.Key }}|{{ $c.Key }}|{{ $c.Cert }}|{{ genPrivateKey "rsa" }}"#;
    let parts = Vec::from_iter(render(source, Some("a")).split('|').map(der));
    let [issuer, own, long] = [0, 1, 3].map(|index| rsa::PrivateKey::from_pkcs1_der(&parts[index]).unwrap());
    assert_eq!([&issuer, &own, &long].map(|key| key.n().bit_width()), [2048, 2048, 4096]);

    let certificate = &parts[2];
    let signed = &certificate[4..8 + usize::from(u16::from_be_bytes([certificate[6], certificate[7]]))];
    for expected in [&own.n_bytes()[..], b"\x17\x0d231114221320Z\x17\x0d241113221320Z"] {
        assert!(memchr::memmem::find(signed, expected).is_some());
    }
    let signature = &certificate[certificate.len() - 256..];
    issuer.to_public_key().verify(rsa::Pkcs1v15Sign::new::<Sha256>(), &Sha256::digest(signed), signature).unwrap();
}

#[test]
fn a_bcrypt_hash_verifies() {
    assert!(bcrypt::verify("pw", &render(r#"{{ bcrypt "pw" }}"#, None)).unwrap());
}

const CYCLES: &str = r#"{{ $a := dict }}{{ $b := dict }}{{ $_ := set $a "k" $a }}{{ $_ := set $b "k" $b }}"#;
const SHARED: &str = r#"{{ $a := dict }}{{ $b := dict }}
    {{- range until 60 }}{{ $a = dict "x" $a "y" $a }}{{ $b = dict "x" $b "y" $b }}{{ end }}"#;

#[test]
fn runaway_calls_meet_a_limit() {
    let [string, list, depth, steps] = [
        Exceeded::StringSize(1 << 20),
        Exceeded::ListItems(100_000),
        Exceeded::Depth(10_000),
        Exceeded::Steps(900_000),
    ];
    for (setting, call, expected) in [
        ("", r#"repeat 9999999999 "a""#, string),
        ("", r#"indent 9223372036854775807 "a\nb""#, string),
        ("", "randAlpha 9999999999", string),
        ("", "randBytes 9999999999", string),
        ("", r#"replace "" (repeat 2000 "a") (repeat 2000 "a")"#, string),
        ("", r#"regexReplaceAll "" (repeat 2000 "a") (repeat 2000 "a")"#, string),
        ("", r#"join (repeat 2000 "a") (until 2000)"#, string),
        ("", r#"wrapWith 1 (repeat 2000 "a") (repeat 2000 "a")"#, string),
        ("", "until 9999999999", list),
        ("", "seq 9999999999", list),
        ("", r#"splitList "" (repeat 200000 "a")"#, list),
        (CYCLES, "deepCopy $a", depth),
        (CYCLES, "merge $a $b", depth),
        (SHARED, "deepCopy $a", steps),
        (SHARED, "merge $a $b", steps),
        ("", r#"bcrypt "pw""#, steps),
        ("", r#"genPrivateKey "rsa""#, steps),
        ("", r#"derivePassword 1 "pin" "" "" """#, steps),
        ("", r#"regexMatch "(a.){999}" (repeat 99999 "a")"#, steps),
    ] {
        let _budget = budget(900_000);
        let error = render_with(&functions(), &format!("{setting}{{{{ $_ := {call} }}}}"), None).unwrap_err();
        assert!(matches!(error.cause(), Cause::Limit(limit) if *limit == expected), "{call}: {error}");
    }
}

#[test]
fn work_that_can_be_avoided_is() {
    for (source, expected) in [
        (&*format!("{SHARED}{{{{ deepEqual $a $b }}}} {{{{ uniq (list $a $b) | len }}}}"), "true 1"),
        ("{{ $l := list }}{{ range until 5000 }}{{ $l = append $l . }}{{ end }}{{ uniq $l | len }}", "5000"),
        ("{{ $l := list }}{{ range until 5000 }}{{ $l = concat $l (list .) }}{{ end }}{{ len $l }}", "5000"),
        (r#"{{ $ca := genCA "ca" 1 }}{{ genSignedCert "a" nil nil 1 $ca | typeOf }}"#, "sprig.certificate"),
    ] {
        let _budget = budget(900_000);
        assert_eq!(render(source, None), expected);
    }
}

#[test]
fn no_arguments_cause_a_panic() {
    let others = "0 1 -1 7 9223372036854775807 -9223372036854775808 0.5 1e308 nil true list dict (until\t3) now";
    let others = Vec::from_iter(others.split(' '));
    let pieces = r"a Z é \xff \n . - + _ = / % %25 : // [ ] @ 0 1 25 2006 -07 Z07:00 .000 MST GMT Jan __2 h ( * $ ..";
    let pieces = Vec::from_iter(pieces.split(' ').chain([" "]));
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let functions = functions();
    let mut names = Vec::from_iter(functions.names());
    names.sort_unstable();
    let mut successes = 0;
    for name in names.iter().cycle().take(60_000) {
        let arguments = (0..below(4)).map(|_| match below(3) {
            0 => format!(" {}", others[below(others.len())]),
            _ => format!(" \"{}\"", String::from_iter((0..below(6)).map(|_| pieces[below(pieces.len())]))),
        });
        let source = format!("{{{{ {name}{} }}}}", String::from_iter(arguments));
        let _budget = budget(100_000);
        successes += usize::from(render_with(&functions, &source, Some("a")).is_ok());
    }
    assert!(successes > 6000, "only {successes} calls got past their type checks");
}
