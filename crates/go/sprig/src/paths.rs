//! Slash-separated paths, by their text alone. The `os` forms act as Helm's do on Unix.

use rutter_template::Functions;
use rutter_value::{Text, limits};

use crate::strings::searched;

pub(crate) fn register(functions: &mut Functions) {
    for [base_name, clean_name, dir_name, ext_name, is_abs_name] in
        [["base", "clean", "dir", "ext", "isAbs"], ["osBase", "osClean", "osDir", "osExt", "osIsAbs"]]
    {
        functions
            .add(base_name, base)
            .add(clean_name, |path: Text| clean(&path))
            .add(dir_name, |path: Text| clean(&path[..name_start(&path)]))
            .add(ext_name, extension)
            .add(is_abs_name, |path: Text| path.starts_with(b"/"));
    }
}

fn name_start(path: &[u8]) -> usize {
    memchr::memrchr(b'/', searched(path)).map_or(0, |slash| slash + 1)
}

fn base(path: Text) -> Text {
    limits::spend_bytes(path.len());
    match path.iter().rposition(|&byte| byte != b'/') {
        Some(last) => path.slice(name_start(&path[..last])..=last),
        None => Text::from_static(if path.is_empty() { "." } else { "/" }),
    }
}

fn extension(path: Text) -> Text {
    let name = &path[name_start(&path)..];
    memchr::memrchr(b'.', name).map_or(Text::EMPTY, |dot| path.part(&name[dot..]))
}

fn clean(path: &[u8]) -> Text {
    limits::spend(path.len() / 2);
    rutter_value::path::clean(path).into()
}
