//! With glibc, the command starts with libc alone, and loads libm when it needs it.

#![cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]

mod support;

use support::{folder, rutter, stdout};

#[test]
fn the_command_starts_without_libm_and_libgcc() {
    let libraries = stdout(rutter(&folder(&[]), "version").env("LD_TRACE_LOADED_OBJECTS", "1"));
    assert!(libraries.contains("libc.so"), "{libraries}");
    assert!(
        !libraries.contains("libm.so") && !libraries.contains("libgcc_s.so"),
        "something calls a function that src/shared_libraries.rs lacks:\n{libraries}"
    );
}

#[test]
fn powers_and_logarithms_are_those_of_python() {
    let folder =
        folder(&[("t", "{{ x ** 0.3 }} {{ x | pow(1.7) }} {{ x | log }} {{ x | log(10) }}"), ("v.yaml", "x: 2.5")]);
    assert_eq!(
        stdout(&mut rutter(&folder, "render t --dialect ansible -f v.yaml")),
        "1.3163822043342375 4.747861205827337 0.9162907318741551 0.3979400086720376"
    );
}
