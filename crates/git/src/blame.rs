//! Finds the commit that last changed a line.

use std::collections::BTreeSet;
use std::sync::Arc;

use changegraph_domain::CommitSha;

use crate::{Commit, Error, Repository, Result, command};

/// Blame takes seconds on a large file with a long history.
const MAX_COMMITS: usize = 400;

/// Where a line's history ends.
#[derive(Clone, Hash)]
pub enum Blamed {
    ChangedBy(Commit),
    /// The oldest commit that was looked at has it already.
    AlreadyIn(Commit),
}

impl Repository {
    /// Follows line `line`, counted from 1, back from `tip`. It passes over changes to white space,
    /// renames and the commits in `ignored`, which the repository must have.
    pub fn blame(
        &self,
        tip: &CommitSha,
        place: (&str, u32),
        ignored: &BTreeSet<CommitSha>,
    ) -> Result<Blamed> {
        let blamed =
            self.cache().get((tip, place, ignored), || self.run_blame(tip, place, ignored));
        blamed.map(Arc::unwrap_or_clone)
    }

    fn run_blame(
        &self,
        tip: &CommitSha,
        (path, line): (&str, u32),
        ignored: &BTreeSet<CommitSha>,
    ) -> Result<Blamed> {
        let floor = self.first_parents(tip).nth(MAX_COMMITS).transpose()?;
        let revisions = floor.map_or(tip.to_string(), |floor| format!("{}..{tip}", floor.sha));
        // Blame takes paths from the folder that it runs in, unless that is git's own.
        let mut git = command::isolated(self.objects.dir());
        git.args(["blame", "--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file"]);
        git.args(ignored.iter().flat_map(|sha| ["--ignore-rev", sha.as_str()]));
        git.args([&format!("-L{line},{line}"), &revisions, "--", path]);
        let output = command::succeed(git, "blame", b"")?;
        let output = String::from_utf8_lossy(&output);
        let sha = output.split(' ').next().and_then(|it| it.parse().ok());
        let commit = self.commit(&sha.ok_or(Error::Unreadable("blame"))?)?;
        Ok(match output.lines().any(|line| line == "boundary") {
            true => Blamed::AlreadyIn(commit),
            false => Blamed::ChangedBy(commit),
        })
    }
}
