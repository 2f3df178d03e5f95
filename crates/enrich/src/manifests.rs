//! The images that Kubernetes manifests run, read without rendering them.

use std::collections::BTreeMap;

use changegraph_domain::paths::is_named_after;
use changegraph_domain::{CommitSha, Environment, image_name, path_inside};
use changegraph_git::{Repository, Result};
use changegraph_hazards::flatten;

use crate::facts::{Contents, Tip};

const MOST_FILES: usize = 500;

/// How an image is named, from the weakest to the one that overrides the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Layer {
    Workload,
    HelmValues,
    Kustomization,
}

/// Whether any file or folder has the service's name. If so, the rest of a shared repository is
/// taken for other services'.
pub fn has_files_named(git: &Repository, commit: &CommitSha, service: &str) -> Result<bool> {
    let tip = Tip::read(Some(commit), git)?;
    Ok(tip.tree.files.keys().any(|path| is_named_after(path, service)))
}

/// The files and folders outside `folder` on which its Kustomizations are built.
pub fn bases_of(
    git: &Repository,
    commit: &CommitSha,
    folder: &str,
    environment: &Environment,
) -> Result<Vec<String>> {
    let tip = Tip::read(Some(commit), git)?;
    let contents = &mut Contents::new(git, &tip.tree);
    let (mut found, mut next) = (vec![folder.to_owned()], 0);
    while let Some(folder) = found.get(next).cloned() {
        next += 1;
        let is_read = |path: &str| {
            is_kustomization(path)
                && path_inside(path, &folder).is_some()
                && environment.may_use(path)
        };
        for (path, blob) in tip.tree.files.iter().filter(|(path, _)| is_read(path)) {
            let source = contents.text(Some(blob))?.unwrap_or_default();
            let text = Vec::from_iter(source.text().all()).join("\n");
            for base in flatten(&text).iter().filter_map(|(_, value)| above(path, &value.text)) {
                if found.iter().all(|known| *known != base && path_inside(&base, known).is_none()) {
                    found.push(base);
                }
            }
        }
    }
    Ok(found.split_off(1))
}

/// Where a path that begins with `../` leads from the file that has it.
fn above(file: &str, relative: &str) -> Option<String> {
    let rest = relative.trim_start_matches("../");
    let levels = Some((relative.len() - rest.len()) / "../".len()).filter(|&levels| levels > 0)?;
    let parts = Vec::from_iter(file.split('/'));
    let kept = &parts[..parts.len().checked_sub(levels + 1)?];
    Some([kept, &[rest.trim_end_matches('/')]].concat().join("/"))
}

fn is_kustomization(path: &str) -> bool {
    path.ends_with("kustomization.yaml") || path.ends_with("kustomization.yml")
}

/// Where one service's images are looked for.
pub struct ImageSearch<'a> {
    pub service: &'a str,
    pub environment: &'a Environment,
    /// Whether a file is the service's own.
    pub is_meant: &'a dyn Fn(&str) -> bool,
    /// An overlay here may be shared, so of its images only those with the service's name count.
    pub may_serve: &'a dyn Fn(&str) -> bool,
}

/// The images at a commit, in groups. An earlier group overrides a later one.
pub fn images_at(
    git: &Repository,
    commit: &CommitSha,
    ImageSearch { service, environment, is_meant, may_serve }: ImageSearch<'_>,
) -> Result<Vec<Vec<String>>> {
    let tip = Tip::read(Some(commit), git)?;
    let contents = &mut Contents::new(git, &tip.tree);
    let is_overlay = |path: &str| Environment::stage_of_file(path).is_some();
    let is_read = |path: &str| {
        [".yaml", ".yml"].iter().any(|end| path.ends_with(end))
            && (is_meant(path) || (may_serve(path) && is_kustomization(path) && is_overlay(path)))
            && environment.may_use(path)
    };
    let region = Vec::from_iter(
        environment.as_str().split('-').filter(|it| Environment::stage_in(it).is_none()),
    );
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (path, blob) in tip.tree.files.iter().filter(|(path, _)| is_read(path)).take(MOST_FILES) {
        let images = contents.cached(("images", blob), |contents| {
            let source = contents.text(Some(blob))?.unwrap_or_default();
            Ok(images_in(&Vec::from_iter(source.text().all()).join("\n")))
        })?;
        let nearness = path.split(['/', '-', '.']).filter(|word| region.contains(word)).count();
        for (layer, spellings) in images.iter() {
            let named = spellings.iter().find(|image| image_name(image) == service);
            if let Some(image) = named.or(spellings.first().filter(|_| is_meant(path))) {
                groups.entry((is_overlay(path), *layer, nearness)).or_default().push(image.clone());
            }
        }
    }
    Ok(groups.into_values().rev().collect())
}

/// A Kustomization may give an image a new name, which then comes before the old.
fn images_in(text: &str) -> Vec<(Layer, Vec<String>)> {
    let values = Vec::from_iter(flatten(text).into_iter().map(|(key, value)| (key, value.text)));
    let value_of = |key: String| values.iter().find(|(other, _)| *other == key).map(|it| &*it.1);
    let image = |(key, value): &(String, String)| {
        let (parent, name) = key.rsplit_once('.').unwrap_or(("", key));
        match name {
            _ if value.contains(['{', '$']) => None,
            "image" => Some((Layer::Workload, vec![value.clone()])),
            "tag" if parent.ends_with("image") => {
                let name = value_of(format!("{parent}.repository")).unwrap_or_default();
                Some((Layer::HelmValues, vec![format!("{name}:{value}")]))
            }
            // An item of a list is known by its `name`.
            "newTag" => {
                let names = value_of(format!("{parent}.newName"))
                    .into_iter()
                    .chain([parent.strip_prefix("images.")?]);
                Some((Layer::Kustomization, names.map(|name| format!("{name}:{value}")).collect()))
            }
            _ => None,
        }
    };
    values.iter().filter_map(image).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_read_from_a_workload_from_values_and_from_a_kustomization() {
        for (text, layer, image) in [
            (
                "containers:\n  - name: api\n    image: r.example.com/api:v2 # {\"$imagepolicy\": \"a:b\"}",
                Layer::Workload,
                "r.example.com/api:v2",
            ),
            (
                "values:\n  image:\n    repository: shop/api\n    tag: \"1.4\"",
                Layer::HelmValues,
                "shop/api:1.4",
            ),
            (
                "images:\n- name: r.example.com/shop/api\n  newTag: sha-3f2a9c1",
                Layer::Kustomization,
                "r.example.com/shop/api:sha-3f2a9c1",
            ),
        ] {
            assert_eq!(images_in(text), [(layer, vec![image.to_owned()])]);
        }
        assert_eq!(images_in("image: \"{{ .Values.image }}\""), []);
    }
}
