//! With glibc, the command starts with libc alone, and loads libm when it needs it.

#![cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]

mod support;

use support::{Sandbox, stdout};

/// It looks at symbols, since GNU ld also keeps a library for the dead code of a debug build. Other processors call more of libm.
#[test]
#[cfg(target_arch = "x86_64")]
fn the_command_takes_no_symbol_from_libm_or_libgcc() {
    let output = Sandbox::with_chart(&[]).rutter("version").env("LD_DEBUG", "bindings").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let by_rutter = concat!("binding file ", env!("CARGO_BIN_EXE_rutter"));
    let taken_from = |library: &str| {
        log.lines().filter(|line| line.contains(by_rutter) && line.contains(library)).collect::<Vec<_>>()
    };
    assert!(!taken_from("/libc.so").is_empty(), "{log}");
    let strays = [taken_from("/libm.so"), taken_from("/libgcc_s.so")].concat();
    assert!(strays.is_empty(), "src/shared_libraries.rs lacks these: {strays:#?}");
}

#[test]
fn powers_and_logarithms_are_those_of_python() {
    let folder = Sandbox::with_chart(&[
        ("t", "{{ x ** 0.3 }} {{ x | pow(1.7) }} {{ x | log }} {{ x | log(10) }}"),
        ("v.yaml", "x: 2.5"),
    ]);
    assert_eq!(
        stdout(&mut folder.rutter("render t --dialect ansible -f v.yaml")),
        "1.3163822043342375 4.747861205827337 0.9162907318741551 0.3979400086720376"
    );
}
