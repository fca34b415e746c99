//! Reads the map in which LLD says where it put each input section.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A function, a constant or a variable; of C code, often all those of one file.
pub struct Section {
    pub addresses: Range<u64>,
    /// The section of the binary that holds it.
    pub output: String,
    /// As a linker script matches it, in any build.
    pub file: String,
    pub name: String,
}

/// The sections that are loaded, in the order of their addresses.
pub fn read(file: &Path) -> Result<Vec<Section>> {
    let sections = parse(&fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?);
    ensure!(!sections.is_empty(), "{} is not a map in LLD's format", file.display());
    Ok(sections)
}

fn parse(map: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut output = "";
    for (addresses, entry) in map.lines().filter_map(row) {
        // An output section has no indent, an input section one, and a symbol two.
        match entry.strip_prefix("        ") {
            None => output = entry,
            // The addresses of zeroed thread-local variables are also those of what follows them.
            Some(input) if input.starts_with(' ') || addresses.start == 0 || output == ".tbss" => {}
            Some(input) => {
                let Some((file, name)) = input.strip_suffix(')').and_then(|input| input.rsplit_once(":(")) else {
                    continue;
                };
                let (output, file, name) = (output.to_owned(), file_pattern(file), name.to_owned());
                sections.push(Section { addresses, output, file, name });
            }
        }
    }
    sections.retain(|section| !section.addresses.is_empty());
    sections.sort_by_key(|section| section.addresses.start);
    sections
}

/// The columns are the address, the load address, the size, the alignment and the entry.
fn row(line: &str) -> Option<(Range<u64>, &str)> {
    let mut rest = line;
    let mut number = || {
        let digits;
        (digits, rest) = rest.trim_start().split_once(' ')?;
        u64::from_str_radix(digits, 16).ok()
    };
    let [start, _, size, _] = [number()?, number()?, number()?, number()?];
    Some((start..start + size, rest))
}

fn file_pattern(file: &str) -> String {
    match file.strip_suffix(')').and_then(|file| file.rsplit_once('(')) {
        Some((_archive, member)) => format!("*:{member}"),
        // The linker merges these from equal constants of all files.
        None if file == "<internal>" => "*".into(),
        // The compiler's object has another name in each build.
        None if file.ends_with(".rcgu.o") => "*.rcgu.o".into(),
        None => format!("*/{}", file.rsplit('/').next().unwrap_or(file)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_loaded_input_sections() {
        let map = "             VMA              LMA     Size Align Out     In      Symbol
          201000           201000     9f20    16 .rodata
          201000           201000     9f20    16         <internal>:(.rodata.cst16)
          600000           600000       70    64 .text
          600000           600000       20    16         /lib/crt1.o:(.text)
          600000           600000       20     1                 _start
          600020           600020       10    16         /my build/rutter-1f.rutter.2e-cgu.0.rcgu.o:(.text.hot._ZN3run$LT$E)
          600020           600020       10     1                 run:(shown)
          600030           600030        0    16         /lib/libc.a(empty.o):(.text)
          600030           600030       40    16         /lib/libc.a(malloc.o):(.text)
          700000           700000        8     8 .tbss
          700000           700000        8     8         /lib/libc.a(errno.o):(.tbss)
               0                0       b2     1 .comment
               0                0       b2     1         <internal>:(.comment)
";
        let sections = parse(map);
        let found: Vec<_> = sections.iter().map(|s| (s.addresses.clone(), &*s.output, &*s.file, &*s.name)).collect();
        assert_eq!(
            found,
            [
                (0x201000..0x20af20, ".rodata", "*", ".rodata.cst16"),
                (0x600000..0x600020, ".text", "*/crt1.o", ".text"),
                (0x600020..0x600030, ".text", "*.rcgu.o", ".text.hot._ZN3run$LT$E"),
                (0x600030..0x600070, ".text", "*:malloc.o", ".text"),
            ]
        );
    }
}
