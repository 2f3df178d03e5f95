//! Single commits, and the line of their first parents.

use std::collections::{BTreeSet, HashMap};

use changegraph_domain::{Commit, CommitSha, Time};
use gix_object::{CommitRef, Data, Kind, TagRef};

use crate::{Error, Repository, Result};

impl Repository {
    /// Those of `commits` that the repository has. An annotated tag gives its commit.
    pub fn present<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a CommitSha>,
    ) -> Result<BTreeSet<CommitSha>> {
        commits.into_iter().filter_map(|sha| self.peel(sha.clone()).transpose()).collect()
    }

    /// False also when the repository cannot be read.
    pub fn has_all<'a>(&self, commits: impl IntoIterator<Item = &'a CommitSha> + Clone) -> bool {
        let present = self.present(commits.clone());
        present.is_ok_and(|present| commits.into_iter().all(|sha| present.contains(sha)))
    }

    pub fn commit(&self, sha: &CommitSha) -> Result<Commit> {
        Ok(self.read_commit(sha)?.0)
    }

    /// `tip` and its first parents, newest first. Each is read when it is asked for.
    pub fn first_parents(&self, tip: &CommitSha) -> impl Iterator<Item = Result<Commit>> {
        let mut next = Some(tip.clone());
        std::iter::from_fn(move || {
            let commit = self.commit(&next.take()?);
            next = commit.as_ref().ok().and_then(|commit| commit.parents.first().cloned());
            Some(commit)
        })
    }

    /// The first `limit` of [`Self::first_parents`].
    pub fn mainline(&self, tip: &CommitSha, limit: usize) -> Result<Vec<Commit>> {
        self.first_parents(tip).take(limit).collect()
    }

    /// The newest first parent of `tip`, or `tip` itself, that was committed by `time`.
    pub fn mainline_at(&self, tip: &CommitSha, time: Time) -> Result<Option<CommitSha>> {
        let is_later = |it: &Result<Commit>| it.as_ref().is_ok_and(|it| it.committed_at > time);
        let found = self.first_parents(tip).find(|commit| !is_later(commit));
        Ok(found.transpose()?.map(|commit| commit.sha))
    }

    /// What each commit's message has below its title.
    pub fn bodies<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a CommitSha>,
    ) -> Result<HashMap<CommitSha, String>> {
        commits.into_iter().map(|sha| Ok((sha.clone(), self.read_commit(sha)?.1))).collect()
    }

    fn peel(&self, sha: CommitSha) -> Result<Option<CommitSha>> {
        let target = |tag: Data<'_>| {
            TagRef::from_bytes(tag.data, tag.object_hash).ok()?.target.to_string().parse().ok()
        };
        match self.objects.header(sha.as_str())?.map(|header| header.kind) {
            Some(Kind::Commit) => Ok(Some(sha)),
            Some(Kind::Tag) => {
                let target = self.objects.read(sha.as_str(), target)?.flatten();
                target.map_or(Ok(None), |target| self.peel(target))
            }
            _ => Ok(None),
        }
    }

    /// With what its message has below its title.
    fn read_commit(&self, sha: &CommitSha) -> Result<(Commit, String)> {
        let read = self.cache().get(("commit", sha), || {
            let sha =
                self.peel(sha.clone())?.ok_or_else(|| Error::MissingObject(sha.to_string()))?;
            let decoded = self.objects.read(sha.as_str(), |data| decode(&sha, data))?.flatten();
            decoded.ok_or_else(|| Error::DamagedObject(sha.to_string()))
        })?;
        let (mut commit, body) = (*read).clone();
        if self.shallow.contains(sha) {
            commit.parents.clear();
        }
        Ok((commit, body))
    }
}

fn decode(sha: &CommitSha, data: Data<'_>) -> Option<(Commit, String)> {
    let commit = CommitRef::from_bytes(data.data, data.object_hash).ok()?;
    let encoding = commit.encoding.and_then(|label| encoding_rs::Encoding::for_label(label));
    let text = |bytes| encoding.unwrap_or(encoding_rs::UTF_8).decode_without_bom_handling(bytes).0;

    let message = text(commit.message);
    let mut lines = message.lines().map(str::trim_ascii_end).skip_while(|line| line.is_empty());
    let title = Vec::from_iter(lines.by_ref().take_while(|line| !line.is_empty())).join(" ");
    // Old repositories have commits whose author or date does not parse.
    let author = commit.author().map(|author| text(author.name).into_owned()).unwrap_or_default();
    let committed_at = commit.committer().ok().and_then(|it| Time::from_timestamp(it.seconds(), 0));
    let commit = Commit {
        sha: sha.clone(),
        parents: commit
            .parents
            .iter()
            .map(|it| it.to_string().parse().ok())
            .collect::<Option<_>>()?,
        committed_at: committed_at.unwrap_or_default(),
        author,
        title,
    };
    Some((commit, Vec::from_iter(lines).join("\n")))
}
