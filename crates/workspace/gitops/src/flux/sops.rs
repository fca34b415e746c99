//! rutter decrypts nothing. What SOPS has encrypted gets a stand-in, which changes when the encrypted text does.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rutter_manifest::{Node, Place};
use rutter_value::Data;
use sha2::{Digest, Sha256};

const MARK: &str = "ENC[AES256_GCM,";

pub(super) fn replace_encrypted(object: &mut Node) {
    let is_secret = object.is("", "Secret");
    if object.at("sops").get("mac").is_some() {
        object.remove("sops");
        for (key, value) in object.entries_mut().into_iter().flatten() {
            replace_within(value, is_secret && key == "data");
        }
    } else if is_secret {
        // A generator has read a file that is encrypted.
        for (key, value) in object.data().entries().filter(|(_, value)| value.text().contains(MARK)) {
            object
                .entry("data")
                .entries_mut()
                .and_then(|all| all.get_mut(key))
                .into_iter()
                .for_each(|it| *it = stand_in(&value.text(), true));
        }
    }
}

fn replace_within(node: &mut Node, is_base64: bool) {
    if node.text().starts_with(MARK) {
        *node = stand_in(&node.text(), is_base64);
    }
    node.children_mut().for_each(|child| replace_within(child, is_base64));
}

fn stand_in(encrypted: &str, is_base64: bool) -> Node {
    let word = format!("encrypted-{}", hex::encode(&Sha256::digest(encrypted)[..4]));
    let data = match encrypted.rsplit_once(",type:").map(|(_, kind)| kind) {
        _ if is_base64 => Data::Str(STANDARD.encode(word).into()),
        Some("int]" | "float]") => Data::Int(1),
        Some("bool]") => Data::Bool(false),
        _ => Data::Str(word.into()),
    };
    Node::of_data(&data, &Place::of_stand_in())
}
