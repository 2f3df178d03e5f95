//! Paths within a tree: relative, with `/` between the parts. The root is the empty string.

pub(crate) fn parent(path: &str) -> &str {
    split_at_last(b'/', path).map_or("", |(parent, _)| parent)
}

pub(crate) fn file_name(path: &str) -> &str {
    split_at_last(b'/', path).map_or(path, |(_, name)| name)
}

/// The file name without its last extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    split_at_last(b'.', name).map_or(name, |(stem, _)| stem)
}

pub(crate) fn extension(path: &str) -> &str {
    split_at_last(b'.', file_name(path)).map_or("", |(_, extension)| extension)
}

/// The folders that hold `path`, from the nearest to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// `relative` seen from `folder`. A `..` that leaves the tree stays, so the result matches no file.
pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether any folder on the way to `path` has one of these exact names.
pub(crate) fn in_folder(path: &str, names: &[&str]) -> bool {
    parent(path).split('/').any(|folder| names.contains(&folder))
}

/// How many leading folders two paths share.
pub(crate) fn shared_depth(a: &str, b: &str) -> usize {
    let pairs = parent(a).split('/').zip(parent(b).split('/'));
    pairs.take_while(|(a, b)| a == b).count()
}

/// As `rsplit_once`, which is several times slower on parts as short as these.
fn split_at_last(separator: u8, text: &str) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
