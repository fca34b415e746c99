#![cfg(target_os = "linux")]

mod common;

#[test]
fn blocks_keep_their_contents_across_threads() {
    common::churn();
}
