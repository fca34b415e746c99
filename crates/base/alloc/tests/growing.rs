//! The bound holds for a whole process, so this file has one test.
#![cfg(target_os = "linux")]

mod common;

#[test]
fn blocks_keep_their_contents_without_a_bound_and_while_it_comes() {
    common::churn();
    std::thread::scope(|scope| {
        scope.spawn(common::churn);
        std::thread::sleep(std::time::Duration::from_millis(20));
        rutter_alloc::stop_growing();
    });
}
