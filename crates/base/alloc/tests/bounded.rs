//! The bound holds for a whole process, so this file has one test.
#![cfg(target_os = "linux")]

mod common;

#[test]
fn rounds_of_changing_sizes_share_their_memory_and_blocks_keep_their_contents() {
    rutter_alloc::stop_growing();
    common::assert_changing_sizes_share_memory();
    common::churn();
}
