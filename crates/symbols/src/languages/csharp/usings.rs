//! `using` directives, and those that hold for a whole project.

use super::{FAMILY, parts};
use crate::languages::prelude::*;

pub(super) fn directive<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let names = parts(node.children().last()?);
    let reach = if node.has("global") { Reach::Both } else { Reach::Inside };
    let target = Term::root().members(names.iter().copied());
    if let Some(alias) = node.field("name") {
        out.bind(node, alias.text(), target, reach);
        return Some(());
    }
    out.wildcard(node, target, reach);
    // Inside a namespace, the name may also start from any level of that namespace.
    let namespace = node.ancestors().find(|outer| outer.kind().ends_with("namespace_declaration"));
    let mut level = Term::root();
    for part in parts(namespace?.field("name")?) {
        level = level.member(part);
        out.wildcard(node, level.clone().members(names.iter().copied()), reach);
    }
    Some(())
}

/// The files of `from`'s project that hold a `global using`, and the `Using` items of its manifest.
pub(super) fn global(from: &str, project: &Project<'_>) -> Vec<Target> {
    let manifests = project.memo("c# projects", || {
        let manifests = project.under("").filter(|path| paths::extension(path) == "csproj");
        manifests
            .map(|path| (paths::parent(path).to_owned(), path.to_owned()))
            .collect::<Manifests>()
    });
    let manifest_of = |path: &str| paths::ancestors(path).find_map(|folder| manifests.get(folder));
    let manifest = manifest_of(from);
    let key = format!("c# usings of {}", manifest.map_or("", String::as_str));
    let targets = project.memo(&key, || {
        let files = project.mentioning(FAMILY, &Mention::Text("global using".into()));
        let own = files
            .into_iter()
            .map(|file| project.path(file))
            .filter(|path| manifest_of(path) == manifest);
        let shared =
            project.nearest(manifest.map_or(from, String::as_str), "Directory.Build.props");
        let texts = manifest.into_iter().chain(&shared).filter_map(|path| project.text(path));
        let items = texts.flat_map(|text| using_items(&text));
        own.map(|path| Target::File(path.into())).chain(items).collect::<Vec<_>>()
    });
    targets.to_vec()
}

/// Each project file, by its folder.
type Manifests = rustc_hash::FxHashMap<String, String>;

fn using_items(manifest: &str) -> Vec<Target> {
    let items =
        manifest.split("<Using Include=\"").skip(1).filter_map(|item| item.split('"').next());
    items.map(|namespace| Target::Namespace(namespace.into())).collect()
}
