//! Finds the code and data that short runs touch. Linked side by side, they take few pages of memory and few faults.
//!
//! The compiler's counts cannot tell: they leave out data, the standard library, and what was inlined or merged.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::link_map::{self, Section};
use super::training::{SHORT_COMMANDS, Training};
use crate::programs;

/// The sections of the binary that are put in order. Each gets one before it, whose name has [`FIRST`] added.
const ORDERED: [&str; 4] = [".rodata", ".text", ".data", ".bss"];
const FIRST: &str = ".first";

/// The sections that some short run touches, with those of the shortest runs first.
pub struct Order(Vec<Section>);

pub fn valgrind() -> Result<PathBuf> {
    let own = PathBuf::from("/usr/bin/valgrind");
    if own.exists() {
        return Ok(own);
    }
    programs::installed("valgrind", &["valgrind"], "valgrind")
        .context("valgrind is needed: install your system's package")
}

impl Order {
    /// The binary must lie at fixed addresses, which `map` gives.
    pub fn trace(valgrind: &Path, binary: &Path, map: &Path, training: &Training) -> Result<Order> {
        let mut sections = link_map::read(map)?;
        sections.retain(|section| ORDERED.contains(&section.output.as_str()));
        let touched_by_line = |(_, line): &(usize, &str)| {
            let mut tracer = Command::new(valgrind);
            tracer.args(["--quiet", "--tool=lackey", "--trace-mem=yes"]).arg(binary);
            let mut child = training.prepare(&mut tracer, line).stderr(Stdio::piped()).spawn()?;
            let touched = touched(&sections, BufReader::new(child.stderr.take().context("valgrind has no output")?))?;
            ensure!(child.wait()?.success() && touched.contains(&true), "valgrind could not trace rutter {line}");
            Ok(touched)
        };
        let runs = SHORT_COMMANDS.par_iter().with_max_len(1).map(touched_by_line).collect::<Result<Vec<_>>>()?;
        Ok(Order::of(sections, &runs))
    }

    /// Each run tells of each section whether it touched it.
    fn of(sections: Vec<Section>, runs: &[Vec<bool>]) -> Order {
        let left_out_by = |index: usize| runs.iter().map(|touched| !touched[index]).collect::<Vec<_>>();
        let mut keyed: Vec<_> =
            sections.into_iter().enumerate().map(|(index, section)| (left_out_by(index), section)).collect();
        keyed.retain(|(left_out_by, _)| left_out_by.contains(&false));
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        Order(keyed.into_iter().map(|(_, section)| section).collect())
    }

    pub fn script(&self) -> String {
        let mut script = String::new();
        for output in ORDERED {
            script += &format!("SECTIONS {{ {output}{FIRST} : {{\n");
            let sections = || self.0.iter().filter(|section| section.output == output);
            if output == ".text" {
                script.extend(self.hidden_by_valgrind().map(|file| format!("  {file}(.text*)\n")));
            }
            script.extend(sections().map(|section| format!("  {}\n", pattern(section))));
            if output == ".text" {
                // Other charts most likely need the parts of these functions that never ran, and then the other hot ones.
                let functions = sections().filter_map(|section| function_name(&section.name));
                script.extend(functions.map(|function| format!("  *(\".text.split.{function}\")\n")));
                script += "  *(.text.hot.*)\n";
            }
            script += &format!("}} }} INSERT BEFORE {output};\n");
        }
        script
    }

    /// The files of glibc that a real run needs and a traced one does not: valgrind offers neither the vDSO nor AVX-512.
    fn hidden_by_valgrind(&self) -> impl Iterator<Item = String> {
        let functions = self.0.iter().filter_map(|section| Some(section.file.split_once("-avx")?.0));
        let variants = functions.flat_map(|function| [format!("{function}-evex*"), format!("{function}-avx512*")]);
        let for_vdso = ["*:dl-lookup*", "*:dl-object.o", "*:dl-setup_hash.o", "*:strcmp-avx2.o", "*:strcmp-evex.o"];
        variants.chain(for_vdso.map(String::from))
    }

    /// The linker passes over a name that it does not find, as it would if two builds named their sections differently.
    pub fn check_applied(&self, map: &Path) -> Result<()> {
        let linked = link_map::read(map)?;
        let first: HashSet<_> = linked.iter().filter(|section| section.output.ends_with(FIRST)).map(pattern).collect();
        let missed: Vec<_> = self.0.iter().map(pattern).filter(|pattern| !first.contains(pattern)).collect();
        ensure!(missed.is_empty(), "the linker left {} sections out of order, such as {}", missed.len(), missed[0]);
        Ok(())
    }
}

fn function_name(section: &str) -> Option<&str> {
    let name = section.strip_prefix(".text.")?;
    Some(name.strip_prefix("hot.").unwrap_or(name))
}

/// How the script names a section. The name alone would not do: every file of C code has a `.text`.
fn pattern(Section { file, name, .. }: &Section) -> String {
    format!("{file}(\"{name}\")")
}

/// Lackey writes a line for each instruction, load and store: a letter, then `ADDRESS,SIZE`.
fn touched(sections: &[Section], mut trace: impl BufRead) -> Result<Vec<bool>> {
    let mut touched = vec![false; sections.len()];
    let mut line = Vec::new();
    while trace.read_until(b'\n', &mut line)? > 0 {
        let digits = line.get(3..).and_then(|access| str::from_utf8(access).ok()?.split_once(','));
        if let Some(address) = digits.and_then(|(digits, _)| u64::from_str_radix(digits, 16).ok()) {
            let index = sections.partition_point(|section| section.addresses.end <= address);
            if sections.get(index).is_some_and(|section| section.addresses.contains(&address)) {
                touched[index] = true;
            }
        }
        line.clear();
    }
    Ok(touched)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sections() -> Vec<Section> {
        let section = |start, output: &str, name: &str| Section {
            addresses: start..start + 0x10,
            output: output.into(),
            file: "*".into(),
            name: name.into(),
        };
        vec![
            section(0x100, ".rodata", ".rodata.table"),
            section(0x200, ".text", ".text.hot.lint"),
            section(0x210, ".text", ".text.never"),
            section(0x220, ".text", ".text.start"),
        ]
    }

    #[test]
    fn finds_the_sections_that_a_trace_touches() {
        let trace = "I  0000020f,3\n L 00000100,8\nWARNING: a, b\n S 1ffefffd28,8\n M 00000110,4\nI  00000220,1\n";
        assert_eq!(touched(&sections(), trace.as_bytes()).unwrap(), [true, true, false, true]);
    }

    #[test]
    fn a_section_is_not_taken_for_one_of_the_same_name_in_another_file() {
        let map = tempfile::NamedTempFile::new().unwrap();
        let rows = "100 100 10 16 .text.first\n100 100 10 16         /libc.a(malloc.o):(.text)\n\
                    200 200 10 16 .text\n200 200 10 16         /libc.a(exit.o):(.text)\n";
        std::fs::write(&map, rows).unwrap();
        let check =
            |run: [bool; 2]| Order::of(link_map::read(map.path()).unwrap(), &[run.into()]).check_applied(map.path());
        assert!(check([true, false]).is_ok());
        assert!(check([true, true]).unwrap_err().to_string().contains("exit.o"));
    }

    #[test]
    fn puts_what_the_earlier_run_touches_first() {
        let order = Order::of(sections(), &[vec![true, false, false, true], vec![false, true, false, true]]);
        let script = order.script();
        let names: Vec<_> = script.split('"').skip(1).step_by(2).collect();
        assert_eq!(names, [".rodata.table", ".text.start", ".text.hot.lint", ".text.split.start", ".text.split.lint"]);
    }

    #[test]
    fn a_traced_function_of_glibc_brings_its_variants_for_later_processors() {
        let mut sections = sections();
        sections[3].file = "*:strlen-avx2.o".into();
        let script = Order::of(sections, &[vec![true; 4]]).script();
        assert!(script.contains("  *:strlen-evex*(.text*)\n  *:strlen-avx512*(.text*)\n"), "{script}");
    }
}
