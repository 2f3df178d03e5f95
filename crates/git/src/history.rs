//! Ranges of commits, and the files that each commit changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use changegraph_domain::{Commit, CommitSha};

use crate::{BlobId, Error, Repository, Result, command};

/// A file that differs between a commit and every one of its parents.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileChange {
    pub path: String,
    pub renamed_from: Option<String>,
    /// One entry per parent. `None` where there is no regular file.
    pub before: Vec<Option<BlobId>>,
    pub after: Option<BlobId>,
    /// Where the path is a submodule, its commit in the first parent and afterwards.
    pub submodule: [Option<CommitSha>; 2],
}

impl Repository {
    /// The newest `limit` ancestors of `tips` that are not ancestors of `floor`, parents first.
    pub fn commits(
        &self,
        tips: &BTreeSet<CommitSha>,
        floor: Option<&CommitSha>,
        limit: usize,
    ) -> Result<Vec<Commit>> {
        let shas = self.cache().get(("range", tips, floor, limit), || {
            let tips = tips.iter().map(|tip| format!("{tip}\n"));
            let revisions: String = tips.chain(floor.map(|floor| format!("^{floor}\n"))).collect();
            let args = ["rev-list", "--date-order", "--reverse", &format!("-n{limit}"), "--stdin"];
            let output = self.run(&args, revisions.as_bytes())?;
            let shas = String::from_utf8_lossy(&output).lines().map(|it| it.parse().ok()).collect();
            Option::<Vec<CommitSha>>::ok_or(shas, Error::Unreadable("rev-list"))
        })?;
        shas.iter().map(|sha| self.commit(sha)).collect()
    }

    /// `None` when the two share no history.
    pub fn merge_base(&self, a: &CommitSha, b: &CommitSha) -> Result<Option<CommitSha>> {
        let base = self.cache().get(("merge base", a, b), || {
            let mut git = command::isolated(self.dir());
            git.args(["merge-base", a.as_str(), b.as_str()]);
            let output = command::output(git, b"")?;
            match output.status.code() {
                Some(0 | 1) => Ok(String::from_utf8_lossy(&output.stdout).trim().parse().ok()),
                _ => Err(command::failure("merge-base", &output.stderr)),
            }
        });
        base.map(Arc::unwrap_or_clone)
    }

    /// The ancestors of `new` but not of `old` whose patch `old` has under another SHA.
    pub fn copied_commits(&self, old: &CommitSha, new: &CommitSha) -> Result<BTreeSet<CommitSha>> {
        let copies = self.cache().get(("copies", old, new), || {
            let range = format!("{old}...{new}");
            let args = ["rev-list", "--cherry-mark", "--right-only", "--no-merges", &range, "--"];
            let output = self.run(&args, b"")?;
            let output = String::from_utf8_lossy(&output);
            Ok(output.lines().filter_map(|line| line.strip_prefix('=')?.parse().ok()).collect())
        });
        copies.map(Arc::unwrap_or_clone)
    }

    /// What each commit changed from the parents that it lists, with renames detected.
    pub fn file_changes(&self, commits: &[Commit]) -> Result<Vec<Arc<Vec<FileChange>>>> {
        let key = |commit: &Commit| (commit.sha.clone(), commit.parents.clone());
        let known = Vec::from_iter(commits.iter().map(|commit| self.cache().peek(key(commit))));
        let unknown = commits.iter().zip(&known).filter(|(_, known)| known.is_none());
        let mut diffs = self.diff_trees(unknown.map(|(commit, _)| commit))?;
        let mut keep = |commit: &Commit| {
            self.cache().get(key(commit), || Ok(diffs.remove(&commit.sha).unwrap_or_default()))
        };
        commits.iter().zip(known).map(|(it, known)| known.map_or_else(|| keep(it), Ok)).collect()
    }

    /// What differs between two commits, whatever their ancestry.
    pub fn diff(&self, from: &CommitSha, to: &CommitSha) -> Result<Arc<Vec<FileChange>>> {
        let change = Commit { parents: vec![from.clone()], ..self.commit(to)? };
        Ok(self.file_changes(&[change])?.remove(0))
    }

    /// A commit that changed nothing is absent.
    fn diff_trees<'a>(
        &self,
        commits: impl Iterator<Item = &'a Commit>,
    ) -> Result<HashMap<CommitSha, Vec<FileChange>>> {
        let line = |commit: &Commit| {
            commit
                .parents
                .iter()
                .fold(commit.sha.to_string(), |line, parent| format!("{line} {parent}"))
                + "\n"
        };
        let input: String = commits.map(line).collect();
        if input.is_empty() {
            return Ok(HashMap::new());
        }
        let diff = |renames| {
            let args = ["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", renames, "-c"];
            self.run(&args, input.as_bytes())
        };
        let output = match diff("-M") {
            // Exact renames are found without reading any blob.
            Err(_) if self.missing.is_some() => diff("-M100%")?,
            output => output?,
        };
        parse_raw_diffs(&String::from_utf8_lossy(&output)).ok_or(Error::Unreadable("diff-tree"))
    }
}

/// The fields are a commit's SHA, then per file `:MODES IDS STATUS` and one or two paths. There is
/// one colon per parent, and one mode and one ID per parent and for the result.
fn parse_raw_diffs(output: &str) -> Option<HashMap<CommitSha, Vec<FileChange>>> {
    let mut changes: HashMap<CommitSha, Vec<FileChange>> = HashMap::new();
    let mut commit: Option<CommitSha> = None;
    let mut fields = output.split_terminator('\0');
    while let Some(field) = fields.next() {
        let meta = field.trim_start_matches(':');
        let parents = field.len() - meta.len();
        if parents == 0 {
            commit = Some(field.parse().ok()?);
            continue;
        }
        let meta: Vec<_> = meta.split(' ').collect();
        let (modes, rest) = meta.split_at_checked(parents + 1)?;
        let (status, ids) = rest.split_last()?;
        let mut blobs: Vec<_> =
            modes.iter().zip(ids).map(|(mode, id)| BlobId::of_regular_file(mode, id)).collect();
        let is_rename = parents == 1 && status.starts_with('R');
        let renamed_from = if is_rename { Some(fields.next()?.to_owned()) } else { None };
        let (path, after) = (fields.next()?.to_owned(), blobs.pop()?);
        let submodule =
            [0, parents].map(|at| ids.get(at)?.parse().ok().filter(|_| modes[at] == "160000"));
        let change = FileChange { path, renamed_from, before: blobs, after, submodule };
        changes.entry(commit.clone()?).or_default().push(change);
    }
    Some(changes)
}
