//! Random templates: mostly well typed, sometimes not, and sometimes misspelt.

use fastrand::Rng;
use rutter_fixtures::{Case, Entry};

use super::{Numbered, case, chart, mutate, pick};

pub const VALUES: &str = "s: Hello wide-World\ne: ''\nn0: 0\nn3: 3\nf: 2.5\nbig: 12345678\nt: true\nu: false\n\
    l: [b, a, b]\nnums: [3, 1, 2.5]\nnone: []\nm: {a: 1, b: {c: x, d: [1]}, e: ''}\nbare: {}\npeople: [{name: ann}, {age: 3}]\n";

/// Each function as `name:arguments:result`. The types are string, int, float, bool, list, map and any, and the
/// strings that are a regular expression, a format and a version.
const FUNCTIONS: &str = "upper:s:s lower:s:s title:s:s untitle:s:s trim:s:s trimAll:ss:s trimPrefix:ss:s trimSuffix:ss:s \
    repeat:is:s substr:iis:s nospace:s:s trunc:is:s abbrev:is:s abbrevboth:iis:s initials:s:s wrap:is:s wrapWith:iss:s \
    contains:ss:b hasPrefix:ss:b hasSuffix:ss:b quote:a:s quote:aa:s squote:a:s cat:aa:s indent:is:s nindent:is:s \
    replace:sss:s plural:ssi:s snakecase:s:s camelcase:s:s kebabcase:s:s swapcase:s:s b64enc:s:s b64dec:s:s b32enc:s:s \
    sha1sum:s:s sha256sum:s:s adler32sum:s:s toString:a:s toJson:a:s toRawJson:a:s toPrettyJson:a:s toYaml:a:s \
    toYamlPretty:a:s toToml:m:s fromYaml:s:m fromJson:s:m fromYamlArray:s:l int:a:i atoi:s:i len:l:i len:s:i len:m:i \
    int64:a:a float64:a:f add:aa:a sub:aa:a mul:aa:a div:aa:a mod:aa:a max:aa:a min:aaa:a add1:a:a addf:aa:f subf:aa:f \
    mulf:aa:f divf:aa:f maxf:aa:f floor:a:f ceil:a:f round:ai:f toDecimal:a:a seq:ii:s until:i:l untilStep:iii:l \
    list::l list:aa:l list:aaa:l first:l:a last:l:a rest:l:l initial:l:l append:la:l prepend:la:l concat:ll:l reverse:l:l \
    uniq:l:l without:la:l has:al:b compact:l:l chunk:il:l sortAlpha:l:l join:sl:s splitList:ss:l split:ss:a \
    splitn:sis:a toStrings:l:l dict::m dict:sa:m dict:sasa:m get:ms:a set:msa:m unset:ms:m hasKey:ms:b pluck:smm:l \
    dig:ssam:a merge:mm:m mergeOverwrite:mm:m pick:ms:m omit:ms:m deepCopy:m:m deepEqual:aa:b default:aa:a empty:a:b \
    coalesce:aaa:a all:aa:b any:aa:b ternary:aab:a kindOf:a:s typeOf:a:s kindIs:sa:b and:aa:a or:aaa:a not:a:b \
    eq:ss:b eq:aa:b ne:ii:b lt:ii:b le:ff:b gt:ss:b ge:aa:b index:li:a index:ms:a index:si:a print:aa:s println:aa:s \
    printf:Fa:s printf:Fa:s printf:Faa:s printf:Fi:s printf:Ff:s printf:Fs:s html:a:s js:a:s urlquery:a:s base:s:s dir:s:s \
    ext:s:s clean:s:s regexMatch:Rs:b regexFind:Rs:s regexFindAll:Rsi:l regexReplaceAll:Rss:s regexSplit:Rsi:l \
    regexQuoteMeta:s:s semverCompare:VV:b duration:a:s";

const STRINGS: &[&str] = &[
    r#""""#,
    r#""a""#,
    r#""b""#,
    r#""a,b,,c""#,
    r#"",""#,
    r#""fooBar baz_qux""#,
    r#"" é世 ""#,
    r#""a\nb\n""#,
    r#""12""#,
    r#""0x1F""#,
    r#""1.50""#,
    r#""true""#,
    r#""a: [1, {b: ~}]""#,
    r#"`{"a":1e3}`"#,
    r#""/x/../y.tar.gz""#,
    r#""<$1&'>""#,
    r#""string""#,
    r#""YQ==""#,
    r#""\t\xff""#,
    ".Values.s",
    ".Values.e",
    "$.Values.m.b.c",
];
const REGEXES: &[&str] =
    &[r#""[a-z]+""#, r#""(o)(.)?""#, r#""^\\s*|$""#, r#""(?i)w|\\d""#, r#""""#, r#""\\b""#, r#""(""#];
const VERSIONS: &[&str] =
    &[r#""1.2.3""#, r#""v1.2""#, r#""1.3.0-rc.1""#, r#"">=1.2-0""#, r#""^1.x""#, r#""~1.2 || 2""#];
const PIECES: &[&str] =
    &["{{", "}}", "-", " ", "\n", "(", ")", "|", ".", "$", "\"", "`", "'", ":=", ",", "1", "x", "/*", "é"];

struct Generator<'a> {
    rng: &'a mut Rng,
    variables: usize,
    in_range: bool,
}

pub fn generate(rng: &mut Rng) -> String {
    let source = Generator { rng, variables: 0, in_range: false }.block(2);
    if rng.u8(..10) == 0 { mutate(rng, &source, PIECES) } else { source }
}

impl Generator<'_> {
    fn block(&mut self, depth: usize) -> String {
        let outer = self.variables;
        let text = (0..self.rng.usize(1..3))
            .map(|_| self.node(depth) + pick(self.rng, &["", "", " ", "x\n ", " \n"]))
            .collect();
        self.variables = outer;
        text
    }

    fn node(&mut self, depth: usize) -> String {
        let open = pick(self.rng, &["{{ ", "{{ ", "{{- ", "{{"]);
        let close = pick(self.rng, &[" }}", " }}", " -}}", "}}"]);
        let action = match self.rng.usize(..if depth == 0 { 8 } else { 12 }) {
            0 => {
                let value = self.pipeline('a', 2);
                self.variables += 1;
                format!("$v{} := {value}", self.variables - 1)
            }
            1 if self.variables > 0 => format!("$v{} = {}", self.rng.usize(..self.variables), self.pipeline('a', 1)),
            2 if self.in_range => {
                format!("if {} }}}}{{{{ {} }}}}{{{{ end", self.pipeline('b', 1), pick(self.rng, &["break", "continue"]))
            }
            8 | 9 => {
                let keyword = pick(self.rng, &["if", "with"]);
                let first = self.pipeline('a', 1);
                let body = self.block(depth - 1);
                let second = self.pipeline('b', 1);
                format!(
                    "{keyword} {first} }}}}{body}{{{{ else {keyword} {second} }}}}{}{{{{ else }}}}-{{{{ end",
                    self.block(0)
                )
            }
            10 | 11 => self.range(depth),
            _ => self.pipeline('a', 2),
        };
        format!("{open}{action}{close}")
    }

    fn range(&mut self, depth: usize) -> String {
        let ty = pick(self.rng, &['l', 'l', 'm', 'i']);
        let count = self.rng.usize(..3);
        let over = self.operand(ty, 2);
        let names: Vec<String> = (0..count).map(|index| format!("$v{}", self.variables + index)).collect();
        let outer = (self.variables, std::mem::replace(&mut self.in_range, true));
        self.variables += count;
        let body = self.block(depth - 1);
        (self.variables, self.in_range) = outer;
        format!(
            "range {}{}{over} }}}}{body}{{{{ else }}}}none{{{{ end",
            names.join(", "),
            if count > 0 { " := " } else { "" }
        )
    }

    fn pipeline(&mut self, ty: char, depth: usize) -> String {
        let gives = |function: &&str| ty == 'a' || function.ends_with(ty);
        let candidates: Vec<&str> = FUNCTIONS.split(' ').filter(gives).collect();
        if depth == 0 || candidates.is_empty() || self.rng.u8(..8) == 0 {
            return self.leaf(ty);
        }
        let mut parts = pick(self.rng, &candidates).split(':');
        let name = parts.next().unwrap_or_default();
        let types = parts.next().unwrap_or_default();
        let mut arguments: Vec<String> = types.chars().map(|ty| self.operand(ty, depth - 1)).collect();
        match self.rng.u8(..60) {
            0 => _ = arguments.pop(),
            1..20 if !arguments.is_empty() => {
                return format!("{} | {name} {}", arguments.pop().unwrap_or_default(), arguments.join(" "));
            }
            _ => {}
        }
        format!("{name} {}", arguments.join(" "))
    }

    fn operand(&mut self, ty: char, depth: usize) -> String {
        // A computed count could be huge.
        if depth == 0 || ty == 'i' || self.rng.bool() {
            return if ty != 'i' && self.rng.u8(..40) == 0 { self.leaf('a') } else { self.leaf(ty) };
        }
        format!("({}){}", self.pipeline(ty, depth), if ty == 'a' && self.rng.u8(..20) == 0 { ".a" } else { "" })
    }

    fn leaf(&mut self, ty: char) -> String {
        let options: &[&str] = match ty {
            's' => STRINGS,
            'R' => REGEXES,
            'V' => VERSIONS,
            'F' => return self.format(),
            'i' => &["0", "1", "2", "3", "7", "-1", "-4", "0x0A", "2.0"],
            'f' => {
                &["0.0", "1.5", "-2.25", "1e6", "1e21", "1e-7", "123456.789", ".Values.f", ".Values.big", ".Values.n3"]
            }
            'b' => &["true", "false", ".Values.t", ".Values.u"],
            'l' => &[".Values.l", "$.Values.nums", ".Values.none", ".Values.people", "(list nil 1 \"\")"],
            // Copies, so that no map comes to hold itself.
            'm' => {
                &["(deepCopy $.Values.m)", "(deepCopy $.Values.m.b)", "(dict)", "(dict \"a\" nil \"b\" (dict \"c\" 0))"]
            }
            _ if self.variables > 0 && self.rng.u8(..3) == 0 => {
                return format!("$v{}", self.rng.usize(..self.variables));
            }
            _ if self.rng.u8(..6) == 0 => &["nil", ".Values.absent", ".", ".name", ".Values.m", "'a'", "2i"],
            _ => {
                let ty = pick(self.rng, &['s', 's', 'i', 'f', 'b', 'l', 'm']);
                return self.leaf(ty);
            }
        };
        pick(self.rng, options)
            .replace(".Values", if self.rng.u8(..8) == 0 { ".Values" } else { "$.Values" })
            .replace("$$", "$")
    }

    fn format(&mut self) -> String {
        let flags: String = (0..self.rng.usize(..3)).map(|_| pick(self.rng, &['+', '-', '#', '0', ' '])).collect();
        let size = pick(self.rng, &["", "", "", "6", ".2", "9.3", ".0", "[1]", "*"]);
        let verb = pick(self.rng, &"vvvssddqxXofeEgGtcUbT".chars().collect::<Vec<_>>());
        format!("\"%{flags}{size}{verb}{}\"", pick(self.rng, &["", "", "|%v", "%"]))
    }
}

pub fn alone(source: &String) -> Vec<String> {
    vec![format!("--set-literal=source={source}")]
}

pub fn together(sources: &[Numbered<String>]) -> Case {
    let call = |(number, _): &Numbered<String>| {
        format!("# {{{{ include \"c/templates/_{number}\" (dict \"Values\" (deepCopy .Values).AsMap) | quote }}}}\n")
    };
    let mut files = vec![
        chart("c"),
        Entry::file("c/values.yaml", VALUES),
        Entry::file("c/templates/all.yaml", sources.iter().map(call).collect::<String>()),
    ];
    files.extend(sources.iter().map(|(number, source)| Entry::file(format!("c/templates/_{number}"), source.as_str())));
    case("template r c", files)
}

pub fn linted(sources: &[Numbered<String>]) -> Case {
    let files = sources.iter().flat_map(|(number, source)| {
        let source = format!("{{{{ with $ := dict \"Values\" .Values.AsMap }}}}{source}{{{{ end }}}}");
        [chart(&format!("c{number}")), Entry::file(format!("c{number}/templates/a.yaml"), source)]
    });
    let charts: String = sources.iter().map(|(number, _)| format!(" c{number}")).collect();
    case(&format!("lint -f values.yaml{charts}"), files.chain([Entry::file("values.yaml", VALUES)]).collect())
}
