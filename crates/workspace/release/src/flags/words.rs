//! Reads the `flags:` of a listed release, as Helm's flag library reads a command line.

use rutter_error::{Error, nearest};

use super::{FLAGS, Flag, Given, Takes};

/// Flags of the command that are valid in a list, and mean nothing there. Each says whether it takes a value.
const IGNORED: [(&str, bool); 6] = [
    ("color", true),
    ("colour", true),
    ("config", true),
    ("no-config", false),
    ("kubeconfig", true),
    ("kube-context", true),
];

/// Returns the flags in their order, and the words that are no flags. Only the flags in [`FLAGS`] are allowed.
pub fn parse(words: &[String]) -> Result<(Vec<Given>, Vec<String>), Error> {
    let (mut flags, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == "--" {
            others.extend(words.by_ref().cloned());
        } else if let Some(long) = word.strip_prefix("--") {
            let (name, attached) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            if let Some(&(_, takes_value)) = IGNORED.iter().find(|(ignored, _)| *ignored == name) {
                (takes_value && attached.is_none()).then(|| words.next());
                continue;
            }
            let flag = Flag::named(name).ok_or_else(|| unknown(name))?;
            let value = attached.or_else(|| default_value(flag)).or_else(|| words.next().map(String::as_str));
            flags.push((flag, value.ok_or_else(|| format!("flag needs an argument: --{name}"))?.to_owned()));
        } else if let Some(mut cluster) = word.strip_prefix('-').filter(|cluster| !cluster.is_empty()) {
            while let Some(short) = cluster.chars().next() {
                let flag = FLAGS.iter().find(|flag| flag.short == Some(short));
                let flag = flag.ok_or_else(|| format!("unknown shorthand flag: '{short}' in {word}"))?;
                let rest = &cluster[short.len_utf8()..];
                let (value, remaining) = match (rest.strip_prefix('='), default_value(flag)) {
                    (Some(value), _) => (Some(value), ""),
                    (None, Some(default)) => (Some(default), rest),
                    (None, None) if rest.is_empty() => (words.next().map(String::as_str), ""),
                    (None, None) => (Some(rest), ""),
                };
                flags.push((
                    flag,
                    value.ok_or_else(|| format!("flag needs an argument: '{short}' in -{short}"))?.to_owned(),
                ));
                cluster = remaining;
            }
        } else {
            others.push(word.clone());
        }
    }
    Ok((flags, others))
}

fn default_value(flag: &Flag) -> Option<&'static str> {
    match flag.takes {
        Takes::Switch => Some("true"),
        Takes::OptionalValue(default) => Some(default),
        Takes::Value(_) => None,
    }
}

fn unknown(name: &str) -> Error {
    if name.starts_with("allow-") {
        return format!("--{name} is for the command line; a repository's file cannot allow itself anything").into();
    }
    let meant = nearest(name, FLAGS.iter().filter(|flag| !flag.help.is_empty()).map(|flag| flag.name));
    format!("unknown flag: --{name}{}", meant.map(|meant| format!("; did you mean --{meant}?")).unwrap_or_default())
        .into()
}

#[cfg(test)]
mod tests {
    fn read(words: &str) -> String {
        match super::parse(&Vec::from_iter(words.split(' ').map(str::to_owned))) {
            Ok((flags, others)) => {
                Vec::from_iter(flags.iter().map(|(flag, value)| format!("{}={value}", flag.name)).chain(others))
                    .join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn words_are_read_as_a_command_line() {
        for (words, expected) in [
            (
                "--set a=1 --set=b=2 -fx.yaml -f=y.yaml -n shop",
                "set=a=1 set=b=2 values=x.yaml values=y.yaml namespace=shop",
            ),
            ("--set -x --no-hooks --debug=false name", "set=-x no-hooks=true debug=false name"),
            (
                "-gn shop --dry-run --insecure",
                "generate-name=true namespace=shop dry-run=client insecure-skip-tls-verify=true",
            ),
            ("--color never --no-config -- --set", "--set"),
            ("--set", "flag needs an argument: --set"),
            ("-gf", "flag needs an argument: 'f' in -f"),
            ("-gz", "unknown shorthand flag: 'z' in -gz"),
            ("--no-hook", "unknown flag: --no-hook; did you mean --no-hooks?"),
            (
                "--allow-read /",
                "--allow-read is for the command line; a repository's file cannot allow itself anything",
            ),
        ] {
            assert_eq!(read(words), expected);
        }
    }
}
