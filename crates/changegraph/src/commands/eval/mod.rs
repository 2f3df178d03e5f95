//! Ranks labelled regressions as `why` would, and counts how often it is right.

mod cases;
mod tally;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use cases::Case;
use changegraph_domain::CommitSha;
use changegraph_enrich::Regression;
use changegraph_git::Repository;
use changegraph_symbols::Engine;
use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::json;
use tally::{Outcome, Tally};

use super::why;
use crate::input;
use crate::output::Output;

const WIDE_COMMITS: usize = 500;
const FEWEST_INNOCENT_COMMITS: usize = 10;

#[derive(Args)]
pub(crate) struct Eval {
    /// The cases, one JSON object a line
    #[arg(long, value_name = "FILE")]
    cases: PathBuf,
    /// The folder that has each clone at OWNER/NAME
    #[arg(long, value_name = "DIR")]
    repos: PathBuf,
    /// Which sets to measure
    #[arg(long, value_delimiter = ',', default_value = "usual,wide,innocent")]
    sets: Vec<Set>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Set {
    /// Each case as it is given
    Usual,
    /// The good revision moves back to 500 commits before the bad one
    Wide,
    /// The good revision moves up to the culprit, so that nothing is guilty
    Innocent,
}

impl Eval {
    pub(super) fn run(self, out: Output) -> Result<()> {
        let cases = cases::parse(&input::read(&self.cases)?)
            .with_context(|| format!("could not use {}", self.cases.display()))?;
        let mut tallies = Vec::new();
        for &set in &self.sets {
            eprintln!("Ranking the {set} set.");
            let outcomes = cases.iter().filter_map(|case| {
                self.measure(case, set).with_context(|| format!("case {}", case.id)).transpose()
            });
            tallies.push(Tally::of(set, outcomes.collect::<Result<_>>()?));
        }
        out.show(json!({ "sets": tallies }), &tally::render(&tallies))
    }

    /// `None` when the case has no counterpart in the set.
    fn measure(&self, case: &Case, set: Set) -> Result<Option<Outcome>> {
        let git = why::open(&self.repos.join(case.repo.as_str()))?;
        let (bad, culprit) = (why::commit(&git, &case.bad)?, why::commit(&git, &case.culprit)?);
        let good = match set {
            Set::Usual => Some(why::commit(&git, &case.good)?),
            Set::Wide => git.resolve(&format!("{bad}~{WIDE_COMMITS}"))?,
            Set::Innocent => {
                let is_recent =
                    git.mainline(&bad, FEWEST_INNOCENT_COMMITS)?.iter().any(|it| it.sha == culprit);
                (!is_recent).then(|| culprit.clone())
            }
        };
        let Some(good) = good else { return Ok(None) };

        let started = Instant::now();
        let package = why::rank(
            (&git, &Engine::in_memory()),
            Regression { repo: case.repo.clone(), root: None, good, bad, failure: case.failure()? },
        )?;
        let seconds = started.elapsed().as_secs_f64();

        let guilty = brought_in(&git, &culprit)?;
        let hit =
            package.candidates.iter().find(|it| it.commits.iter().any(|sha| guilty.contains(sha)));
        Ok(Some(Outcome {
            id: case.id.clone(),
            rank: hit.map(|candidate| candidate.rank),
            verdict: package.verdict,
            first: package.candidates.first().and_then(|first| first.change.sha.clone()),
            suspect_right: (package.suspect.as_ref()).map(|it| {
                it.sha.as_ref().is_some_and(|sha| guilty.contains(sha))
                    || hit.is_some_and(|hit| hit.change == *it)
            }),
            seconds,
        }))
    }
}

/// A commit and, if it is a merge, those that it merged.
fn brought_in(git: &Repository, commit: &CommitSha) -> Result<BTreeSet<CommitSha>> {
    let first_parent = git.resolve(&format!("{commit}^"))?;
    let commits =
        git.commits(&BTreeSet::from([commit.clone()]), first_parent.as_ref(), i32::MAX as usize)?;
    Ok(commits.into_iter().map(|commit| commit.sha).collect())
}
