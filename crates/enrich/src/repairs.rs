//! Earlier reverts and fixes, which mark the files where things have gone wrong before.

use std::collections::HashMap;
use std::sync::LazyLock;

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{CodeChange, Repair, RepairKind};
use regex::Regex;

/// A commit that touches more files says nothing about any one of them.
const MAX_FILES_OF_A_REPAIR: usize = 20;
const MAX_PER_FILE: usize = 8;
const MAX_PER_CHANGE: usize = 40;

static REPAIR_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)^(?:\[[\w .-]*\] *)?(?:(revert(?:s|ed)?|roll ?back)|(?:hot|bug)?fix(?:es|ed)?)\b",
    )
    .expect("the pattern is valid")
});

pub(crate) fn repair_kind(title: &str) -> Option<RepairKind> {
    let is_revert = REPAIR_TITLE.captures(title)?.get(1).is_some();
    Some(if is_revert { RepairKind::Revert } else { RepairKind::Fix })
}

#[derive(Default)]
pub(crate) struct Repairs {
    /// With each one's index in the history, or `None` for one that is older than all of it.
    by_path: HashMap<String, Vec<(Option<usize>, Repair)>>,
}

impl Repairs {
    /// Add the newest first.
    pub(crate) fn add(
        &mut self,
        sha: &CommitSha,
        kind: RepairKind,
        index: Option<usize>,
        files: Vec<&str>,
    ) {
        if files.len() <= MAX_FILES_OF_A_REPAIR {
            for path in files {
                let repair = Repair { sha: sha.clone(), kind, path: path.to_owned() };
                self.by_path.entry(path.to_owned()).or_default().push((index, repair));
            }
        }
    }

    /// The repairs in a change's files that precede its first commit, for stack files first.
    pub(crate) fn before(&self, change: &CodeChange, first_commit: usize) -> Vec<Repair> {
        let on_stack = || change.stack_files.iter().map(|file| &file.path);
        let others = change.files.iter().flatten().filter(|path| on_stack().all(|it| it != *path));
        (on_stack().chain(others))
            .filter_map(|path| self.by_path.get(path))
            .flat_map(|repairs| {
                repairs.iter().filter(|(index, _)| *index < Some(first_commit)).take(MAX_PER_FILE)
            })
            .take(MAX_PER_CHANGE)
            .map(|(_, repair)| repair.clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repair_is_told_by_how_its_title_begins() {
        for title in ["Fix the total", "fix(cart): total", "[2.x] Fixed #1 -- total", "Hotfix: tax"]
        {
            assert_eq!(repair_kind(title), Some(RepairKind::Fix), "{title}");
        }
        assert_eq!(repair_kind("Revert \"Fix the total\""), Some(RepairKind::Revert));
        for title in ["Fixture for carts", "Add a prefix", "Document how to revert"] {
            assert_eq!(repair_kind(title), None, "{title}");
        }
    }
}
