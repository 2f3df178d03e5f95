//! Finds the commit that last changed a line.

use std::collections::BTreeSet;

use changegraph_domain::CommitSha;

use crate::{Commit, Error, Repository, Result};

/// Blame takes seconds on a large file with a long history.
const MAX_COMMITS: usize = 400;

/// Where a line's history ends.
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
        (path, line): (&str, u32),
        ignored: &BTreeSet<CommitSha>,
    ) -> Result<Blamed> {
        let floor = self.resolve(&format!("{tip}~{MAX_COMMITS}"))?;
        let revisions = floor.map_or(tip.to_string(), |floor| format!("{floor}..{tip}"));
        let range = format!("-L{line},{line}");
        let mut args =
            vec!["blame", "--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file", &range];
        args.extend(ignored.iter().flat_map(|sha| ["--ignore-rev", sha.as_str()]));
        args.extend([&revisions, "--", path]);
        let output = self.at_top()?.run(&args, b"")?;
        let output = String::from_utf8_lossy(&output);
        let sha = output.split(' ').next().and_then(|it| it.parse().ok());
        let commit = self.mainline(&sha.ok_or(Error::Unreadable("blame"))?, 1)?.pop();
        let commit = commit.ok_or(Error::Unreadable("rev-list"))?;
        Ok(match output.lines().any(|line| line == "boundary") {
            true => Blamed::AlreadyIn(commit),
            false => Blamed::ChangedBy(commit),
        })
    }

    /// Blame takes paths from the folder that it runs in.
    fn at_top(&self) -> Result<Self> {
        let upward = self.run(&["rev-parse", "--show-cdup"], b"")?;
        Self::open(&self.dir().join(String::from_utf8_lossy(&upward).trim_end()))
    }
}
