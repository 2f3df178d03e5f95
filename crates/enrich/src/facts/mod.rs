//! What a change did to its files. Nothing here knows of an incident.

mod carried;
mod contents;
mod diff;
mod quotes;
mod source;
mod tip;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use carried::{Carried, Run};
use changegraph_domain::CommitSha;
use changegraph_domain::paths::{is_docs_or_tests, is_translation};
use changegraph_git::{BlobId, Commit, FileChange, Result};
use changegraph_lockfiles::is_lockfile;
pub(crate) use contents::Contents;
pub(crate) use diff::{ChangedFile, Diff};
pub(crate) use quotes::Quotes;
pub(crate) use source::Source;
pub(crate) use tip::Tip;
pub(crate) use words::{Bag, Stem, Stems};

pub(crate) struct CommitFacts {
    pub(crate) sha: CommitSha,
    /// A merge has only those that it edited itself.
    pub(crate) files: Vec<ChangedFile>,
}

/// A pull request, or a commit that has none.
pub(crate) struct ChangeFacts<'a> {
    /// Oldest first, without those that `.git-blame-ignore-revs` lists.
    pub(crate) commits: Vec<&'a CommitFacts>,
    /// Sorted by path.
    pub(crate) net: Vec<NetChange<'a>>,
}

/// What a change as a whole did to one path.
pub(crate) struct NetChange<'a> {
    pub(crate) path: &'a str,
    pub(crate) before: Option<&'a BlobId>,
    pub(crate) after: Option<&'a BlobId>,
    /// Where the path is a submodule, its commit before and after.
    pub(crate) submodule: [Option<&'a CommitSha>; 2],
}

impl CommitFacts {
    /// One for each of `commits`, in their order.
    pub(crate) fn read(commits: &[Commit], contents: &mut Contents) -> Result<Vec<Self>> {
        let changed = contents.git.file_changes(commits)?;
        let read = |(Commit { sha, .. }, changed): (&Commit, Arc<Vec<FileChange>>)| {
            let mut files = Vec::new();
            for file in changed.iter().cloned().map(ChangedFile::from) {
                if !file.is_only_merged(contents)? {
                    files.push(file);
                }
            }
            Ok(Self { sha: sha.clone(), files })
        };
        commits.iter().zip(changed).map(read).collect()
    }
}

impl<'a> ChangeFacts<'a> {
    pub(crate) fn new(mut commits: Vec<&'a CommitFacts>, ignored: &BTreeSet<CommitSha>) -> Self {
        let net = net_changes(commits.iter().flat_map(|commit| &commit.files).map(|file| &**file));
        commits.retain(|commit| !ignored.contains(&commit.sha));
        Self { commits, net }
    }

    /// A path comes once for each commit that changed it.
    pub(crate) fn files(&self) -> impl Iterator<Item = &'a ChangedFile> {
        self.commits.iter().flat_map(|commit| &commit.files)
    }

    pub(crate) fn product_files(
        &self,
        root: Option<&str>,
    ) -> impl Iterator<Item = &'a ChangedFile> {
        self.files().filter(move |file| is_product(&file.path, root))
    }

    /// The files of one of its commits, less those that a later one put back.
    pub(crate) fn lasting(&self, commit: &'a CommitFacts) -> impl Iterator<Item = &'a ChangedFile> {
        let is_net = |path: &str| self.net.binary_search_by_key(&path, |file| file.path).is_ok();
        commit.files.iter().filter(move |file| is_net(&file.path))
    }

    /// [`Self::lasting`] for each of its commits, oldest first.
    pub(crate) fn lasting_edits(&self) -> impl Iterator<Item = (&'a CommitFacts, &'a ChangedFile)> {
        self.commits.iter().flat_map(|&commit| self.lasting(commit).map(move |file| (commit, file)))
    }
}

pub(crate) fn is_product(path: &str, root: Option<&str>) -> bool {
    !is_docs_or_tests(path, root) && !is_translation(path) && !is_lockfile(path)
}

/// Leaves out a file that a change's later commits put back as it was.
fn net_changes<'a>(files: impl Iterator<Item = &'a FileChange>) -> Vec<NetChange<'a>> {
    let mut net: BTreeMap<&str, (NetChange<'_>, usize)> = BTreeMap::new();
    let mut record = |path: &'a str, before, after, submodule: [_; 2]| {
        let (file, edits) =
            net.entry(path).or_insert((NetChange { path, before, after, submodule }, 0));
        (file.after, file.submodule[1], *edits) = (after, submodule[1], *edits + 1);
    };
    for file in files {
        let before = file.before.first().and_then(Option::as_ref);
        let [from, to] = file.submodule.each_ref().map(Option::as_ref);
        match &file.renamed_from {
            Some(old_path) => {
                record(old_path, before, None, [from, None]);
                record(&file.path, None, file.after.as_ref(), [None, to]);
            }
            None => record(&file.path, before, file.after.as_ref(), [from, to]),
        }
    }
    let lasting = net.into_values().filter(|(file, edits)| {
        *edits == 1 || file.before != file.after || file.submodule[0] != file.submodule[1]
    });
    lasting.map(|(file, _)| file).collect()
}
