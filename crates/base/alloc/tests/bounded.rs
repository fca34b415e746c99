//! The bound holds for a whole process, so this has one test.
#![cfg(target_os = "linux")]

mod common;

fn peak_mebibytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() >> 10
}

#[test]
fn rounds_of_changing_sizes_share_their_memory_and_blocks_keep_their_contents() {
    rutter_alloc::stop_growing();
    for round in 0..40 {
        let size = (200.0 * 1.25f64.powi(round)) as usize;
        std::hint::black_box(vec![vec![1u8; size]; (10 << 20) / size]);
    }
    // Without the bound, each round would strand its 10 MiB.
    assert!(peak_mebibytes() < 60, "{} MiB", peak_mebibytes());
    common::churn();
}
