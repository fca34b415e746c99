#![cfg(target_os = "linux")]

use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;

use rutter_files::Files;

#[test]
fn deleted_file_is_read_through_its_descriptor() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(b"key: value\n").unwrap();
    let path = format!("/dev/fd/{}", file.as_raw_fd());
    assert_eq!(Files::default().read(Path::new(&path)).unwrap().to_str(), "key: value\n");
}
