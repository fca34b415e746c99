//! The bound holds for a whole process, so this file has one test.
#![cfg(target_os = "linux")]

mod common;

#[test]
fn the_bound_holds_in_a_process_that_has_already_taken_several_regions() {
    let earlier = vec![vec![7u8; 1 << 20]; 80];
    rutter_alloc::stop_growing();
    rutter_alloc::stop_growing();
    common::assert_changing_sizes_share_memory();
    assert!(earlier.iter().all(|block| *block == vec![7; 1 << 20]));
    drop(earlier);
    common::churn();
}
