use std::fs;
use std::path::Path;

use rutter_files::Files;

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn failed_staging_leaves_neither_file_nor_folder() {
    let long_name = "n".repeat(300);
    for names in [["a/b", "../c"], ["a/b", "a/b/c"], ["a/b/c", "a/b"], ["a/b", &long_name]] {
        let folder = tempfile::tempdir().unwrap();
        let write = || {
            let mut staged = Files::default().staged();
            for name in names {
                staged.add_below(&folder.path().join("new/root"), name, b"text")?;
            }
            staged.commit()
        };
        assert!(write().is_err(), "{names:?}");
        assert!(is_empty(folder.path()), "{names:?}");
    }
}
