//! Code facts from git.

mod stretch;

use std::collections::BTreeSet;
use std::mem::take;

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{Code, CodeChange, CodeSource, crash_site, traced};
use changegraph_git::{Repository, Result};
use changegraph_symbols::Engine;
use stretch::Stretch;
pub(crate) use stretch::{MAX_COMMITS, default_branch_at, floor_below};

use crate::changes::{list_stack_files, unplaced, with_facts};
use crate::facts::{ChangeFacts, CommitFacts, Contents, Tip};
use crate::mends::mark_mends;
use crate::origin::crash_line_origin;
use crate::owners::Owners;
use crate::reverts::mark_reverts;
use crate::signals::{self, Signal};
use crate::symptom::{Located, Served, Symbols, stack_paths};
use crate::{Request, key_uses};

pub struct Gathered {
    pub code: Code,
    /// The names on the lines nearest to the crash.
    pub crash_names: BTreeSet<String>,
}

/// `fetch_error` says why the repository may be out of date.
pub fn from_mirror(
    request: &Request<'_>,
    (git, engine): (&Repository, &Engine),
    fetch_error: Option<String>,
) -> Result<Gathered> {
    let Stretch { history, tip, traced, landed, merge_bases, copies, cut_at } =
        Stretch::find(request, git)?;
    let files = Tip::read(tip.as_ref(), git)?;
    let symbols = Symbols { engine, tip: &files.in_repository(git) };
    let contents = &mut Contents::new(git, &files.tree);
    let (owners, ignored) = (Owners::read(contents)?, ignored_commits(contents)?);
    let commit_facts = CommitFacts::read(&history.commits, contents)?;

    let outlines = request.outline(&history, tip.as_ref());
    let mut changes = with_facts(outlines, (&history, &commit_facts), &ignored, &copies);

    let located = Located::find(request, (&files.tree, symbols), &commit_facts, contents)?;
    let served = compare(request, &located, git, &mut changes, contents)?;
    let key_uses = key_uses::find(request.keys, &located, served.as_ref(), contents)?;
    let has_shipped = |change: &CodeChange| !change.shipped_in.is_empty();
    mark_mends(&mut changes, has_shipped, request.root(), contents)?;
    let new = changes.iter_mut().filter(|(change, _)| request.is_new(change));
    mark_reverts(
        new.map(|(change, facts)| (change, take(&mut facts.net))).collect(),
        request.root(),
        contents,
    )?;

    let owned =
        changes.into_iter().map(|(change, _)| CodeChange { owners: owners.of(&change), ..change });
    let changes = Vec::from_iter(owned.chain(absent_merges(request, &landed)));
    let Located { frames, names: crash_names, .. } = located;
    let code = Code {
        repo: request.repo.clone(),
        source: CodeSource::Mirror { fetch_error },
        crash_line_origin: (tip.as_ref())
            .and_then(|tip| crash_line_origin(request, (git, tip), &frames, &changes, &ignored)),
        crash_owners: owners.of_files(crash_site(&frames).map(|(_, path)| path)),
        missing_blobs: Some(git.count_missing() as u32).filter(|&count| count > 0),
        endpoint: served.as_ref().map(Served::endpoint),
        key_uses,
        tip,
        traced,
        merge_bases,
        frames,
        changes,
        cut_at,
    };
    Ok(Gathered { code, crash_names })
}

/// Runs every signal, and returns the failing route if one needed that. `changes` are oldest first.
fn compare(
    request: &Request<'_>,
    located: &Located<'_>,
    git: &Repository,
    changes: &mut [(CodeChange, ChangeFacts<'_>)],
    contents: &mut Contents,
) -> Result<Option<Served>> {
    let on_stack = stack_paths(&located.frames);
    for (change, facts) in changes.iter_mut().filter(|(change, _)| !change.in_tip) {
        list_stack_files(change, facts.net.iter().map(|file| file.path), &on_stack);
        // A migration often runs before the code that it came with is deployed.
        signals::Drops(located.symptom).examine(facts, change, contents)?;
    }
    run(signals::of_stack(request, located), request, changes, contents)?;

    let new =
        Vec::from_iter(changes.iter().map(|(change, _)| change).filter(|it| request.is_new(it)));
    if new.iter().any(|change| traced(&located.frames).any(|frame| change.edits_function_of(frame)))
    {
        return Ok(None);
    }
    let served = Served::find(located, request.service);
    let flow = served.as_ref().map(|served| &served.flow);
    run(signals::of_symptom(request, (located, flow), git, &new)?, request, changes, contents)?;
    Ok(served)
}

fn run(
    mut signals: Vec<Box<dyn Signal + '_>>,
    request: &Request<'_>,
    changes: &mut [(CodeChange, ChangeFacts<'_>)],
    contents: &mut Contents,
) -> Result<()> {
    let is_shown =
        |change: &CodeChange, takes_old| request.is_new(change) || (change.in_tip && takes_old);
    for signal in &signals {
        let shown = changes.iter().filter(|(it, _)| is_shown(it, signal.examines_old_changes()));
        signal.prefetch(&Vec::from_iter(shown.map(|(_, facts)| facts)), contents)?;
    }
    for (change, facts) in changes.iter_mut().rev() {
        for signal in &mut signals {
            if is_shown(change, signal.examines_old_changes()) {
                signal.examine(facts, change, contents)?;
            }
        }
    }
    Ok(())
}

fn ignored_commits(contents: &mut Contents) -> Result<BTreeSet<CommitSha>> {
    let file =
        contents.text(contents.at_tip(".git-blame-ignore-revs").as_ref())?.unwrap_or_default();
    Ok(file
        .text()
        .all()
        .filter_map(|line| line.split([' ', '\t', '#']).next()?.parse().ok())
        .collect())
}

/// Merged pull requests whose commit the repository does not have, as after a force push.
fn absent_merges(request: &Request<'_>, present: &BTreeSet<CommitSha>) -> Vec<CodeChange> {
    (request.delivered.merges().iter())
        .filter(|merge| merge.at >= request.since() && !present.contains(&merge.sha))
        .map(|merge| CodeChange {
            number: Some(merge.pull_request.number),
            author: merge.pull_request.author.clone(),
            url: merge.pull_request.url.clone(),
            ..unplaced(&merge.sha, &merge.pull_request.title, merge.at)
        })
        .collect()
}
