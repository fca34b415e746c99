//! Each crate uses only crates of its own layer or of a lower one. A crate's folder names its layer.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// From the bottom. The root package lies above them all.
const LAYERS: [&str; 7] = ["go", "base", "kubernetes", "helm", "analysis", "workspace", "server"];

/// The names of our own crates among the keys of a manifest's lines, with the rest of each line.
fn own_crates(manifest: &str) -> impl Iterator<Item = (&str, &str)> {
    manifest.lines().filter(|line| line.starts_with("rutter-")).filter_map(|line| line.split_once([' ', '.']))
}

#[test]
fn layers_point_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |folder: &str| fs::read_to_string(root.join(folder).join("Cargo.toml")).unwrap();
    let workspace = read(".");
    let folders: BTreeMap<&str, &str> = own_crates(&workspace)
        .filter_map(|(name, rest)| Some((name, rest.split_once("path = \"")?.1.split('"').next()?)))
        .collect();
    assert!(folders.len() > 20, "{folders:?}");
    let layer_of = |name: &str| LAYERS.iter().position(|layer| folders[name].split('/').nth(1) == Some(layer));

    let mut wrong_edges = Vec::new();
    for (&user, folder) in &folders {
        // The crates that lie in no layer, `dialects` and `fixtures`, may use `go` and `base`.
        let highest = layer_of(user).unwrap_or(1);
        let manifest = read(folder);
        for (used, _) in own_crates(manifest.split("[dev-dependencies]").next().unwrap()) {
            if layer_of(used).is_none_or(|layer| layer > highest) {
                wrong_edges.push(format!("{user} -> {used}"));
            }
        }
    }
    assert_eq!(wrong_edges, [""; 0]);
}
