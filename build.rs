fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=hot.ld");
    // The linker tries each line of the script on each section, which takes a minute where there is no LTO.
    let is_fully_optimised = std::env::var("OPT_LEVEL").is_ok_and(|level| level == "3");
    // Relocating a position-independent command would take a tenth of a short run. Go's programs are linked so too.
    if is_fully_optimised
        && std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu"))
        && std::env::var("CARGO_FEATURE_CLI").is_ok()
        && !std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"))
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-T{}/hot.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
