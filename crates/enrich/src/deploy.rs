//! Does a deploy's share of the work ahead of its first incident. It only fills caches.

use std::collections::BTreeSet;

use changegraph_domain::{CommitSha, Time};
use changegraph_git::{Repository, Result};
use changegraph_timeline::LONGEST_WINDOW;
use changegraph_timeline::changes::{Delivered, History};

use crate::Span;
use crate::changes::{Chronicle, outline};
use crate::facts::{Carried, CommitFacts, Contents, Quotes, Tip, is_product};
use crate::mirror::{MAX_COMMITS, floor_below};

/// The newest edits that are read. The cache would not hold many more.
const MAX_EDITS: usize = 2000;
const EDITS_AT_ONCE: usize = 400;

pub struct Deploy {
    pub sha: CommitSha,
    pub at: Time,
    /// What was live before.
    pub previous: CommitSha,
}

impl Deploy {
    /// Reads the diffs, words and strings that any ranking on this deploy would. Returns the changes
    /// that it brought, newest first. It leaves the rest undone once `goes_on` is false.
    pub fn prepare(
        &self,
        git: &Repository,
        delivered: &Delivered,
        goes_on: impl Fn() -> bool,
    ) -> Result<Vec<Span>> {
        let since = self.at - LONGEST_WINDOW;
        let floor = floor_below(&self.previous, since, delivered, git)?;
        let tips = BTreeSet::from([self.sha.clone(), self.previous.clone()]);
        let history = History::new(git.commits(&tips, floor.as_ref(), MAX_COMMITS)?);
        let contents = &mut Contents::new(git, &Tip::read(Some(&self.sha), git)?.tree);
        let commits = CommitFacts::read(&history.commits, contents)?;

        let is_old = history.ancestors(history.find(&self.previous));
        let edits = commits.iter().zip(&is_old).rev().flat_map(|(commit, is_old)| {
            let product = commit.files.iter().filter(|file| is_product(&file.path, None));
            product.map(move |file| (commit, file, is_old))
        });
        let edits = Vec::from_iter(edits.take(MAX_EDITS));
        for edits in edits.chunks(EDITS_AT_ONCE).take_while(|_| goes_on()) {
            let at_tip = edits.iter().map(|&(commit, file, _)| (commit, file, &*file.path));
            Carried::prefetch(at_tip, contents)?;
            let new = Vec::from_iter(edits.iter().filter(|(.., is_old)| !**is_old));
            contents.in_parallel(&new, |(_, file, _), own| file.words(own))?;
        }
        if goes_on() {
            Quotes::of_tip(|_| true, contents)?;
        }

        let changes =
            outline(Chronicle { deploys: &[], delivered, since }, &history, Some(&self.sha));
        let brought =
            changes.iter().rev().filter(|it| it.commits.iter().any(|&index| !is_old[index]));
        brought.filter_map(|it| Span::of_change(&it.change, git).transpose()).collect()
    }
}
