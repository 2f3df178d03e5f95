//! Code facts from git.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{Code, CodeChange, CodeSource};
use changegraph_git::{Commit, FileChange, Mirror, Repository, Result};
use chrono::TimeDelta;

use crate::Request;
use crate::changes::{Outline, outline, set_files, unplaced};
use crate::contents::{Contents, net_changes};
use crate::edits::OwnDiff;
use crate::frames::{Listing, locate};
use crate::history::{History, landing_time};
use crate::mentions::MessageWords;
use crate::repairs::{Repairs, repair_kind};
use crate::reverts::mark_reverts;
use crate::stack::{Stack, carry_frames};
use crate::surroundings::add_surroundings;

const MAX_COMMITS: usize = 5000;
/// How far the mainline is followed in search of a point in time.
const MAX_MAINLINE: usize = 1000;
/// How far back from the failing commit reverts and fixes are looked for.
const REPAIR_COMMITS: usize = 1000;
const REPAIR_AGE: TimeDelta = TimeDelta::days(180);

/// `fetch_error` says why the repository may be out of date.
pub fn from_mirror(
    request: &Request<'_>,
    git: &Repository,
    fetch_error: Option<String>,
) -> Result<Code> {
    let Request { baseline, deploys, delivered, .. } = *request;
    let traced = present(git, deploys.activations.iter().filter_map(|it| it.sha.as_ref()))?;
    let landed = present(git, delivered.heads_since(request.since()))?;
    let tip = match present(git, baseline.failing.sha.into_iter())?.pop_first() {
        Some(failing) => Some(failing),
        None => default_branch_when_built(request, git)?,
    };
    let if_traced =
        |index: usize| deploys.activations[index].sha.as_ref().filter(|it| traced.contains(it));
    let good = baseline.good.and_then(|good| if_traced(good.index));

    let oldest_traced = (0..deploys.activations.len()).find_map(if_traced);
    let floor = match good.or(oldest_traced).or(tip.as_ref()) {
        Some(anchor) => floor_below(anchor, request, git)?,
        None => None,
    };
    let tips = traced.iter().chain(&landed).chain(&tip).cloned().collect();
    let mut commits = git.commits(&tips, floor.as_ref(), MAX_COMMITS)?;

    let mut merge_bases = BTreeMap::new();
    let mut copies = BTreeSet::new();
    if let Some(tip) = &tip {
        for deployed in good.into_iter().chain(baseline.live.and_then(if_traced)) {
            merge_bases.extend(git.merge_base(deployed, tip)?.map(|base| (deployed.clone(), base)));
        }
        match good.map(|good| (good, merge_bases.get(good))) {
            Some((good, Some(base))) if base != good => copies = git.copied_commits(good, tip)?,
            Some((good, None)) => graft(&mut commits, git.mainline(tip, MAX_COMMITS)?.last(), good),
            _ => {}
        }
    }
    let history = History::new(commits);

    let tree = tip.as_ref().map(|tip| git.files(tip)).transpose()?.unwrap_or_default();
    let (mut frames, packages) =
        locate(request, &Listing::complete(tree.keys().map(String::as_str)));
    let mut contents = Contents::new(git.blobs()?);
    if let Some(later) = present(git, baseline.failing.observed_in.into_iter())?.first() {
        carry_frames(&mut frames, &git.files(later)?, &tree, &mut contents)?;
    }
    let diffs = own_file_changes(git, &history, &mut contents)?;
    let repairs =
        tip.as_ref().map(|tip| repairs(git, tip, &history)).transpose()?.unwrap_or_default();
    let changed = diffs.iter().flatten().map(|file| file.path.as_str()).collect();
    add_surroundings(&mut frames, &tree, git.blobs()?, &changed);
    let ignored = contents.lines("", tree.get(".git-blame-ignore-revs"))?.unwrap_or_default();
    let is_ignored =
        |sha: &CommitSha| ignored.text().iter().any(|line| line.starts_with(sha.as_str()));
    let stack = Stack::new(&frames, &tree, &diffs);

    let words = MessageWords::of(&request.incident.failure, frames.is_empty());

    let mut outlines = outline(request, &history, tip.as_ref());
    // The first commit is where history begins, and a merge with no edits of its own is no change.
    outlines.retain(|it| {
        let head = it.commits[it.commits.len() - 1];
        let parents = history.commits[head].parents.len();
        parents > 0 && (parents == 1 || it.commits.iter().any(|&commit| !diffs[commit].is_empty()))
    });
    let mut new_changes = Vec::new();
    for Outline { change, commits } in &mut outlines {
        let net = net_changes(commits.iter().flat_map(|&commit| &diffs[commit]));
        let files: BTreeSet<_> = net.iter().map(|file| file.path).collect();
        if change.in_tip {
            for &commit in commits.iter().filter(|&&it| !is_ignored(&history.commits[it].sha)) {
                let lasting =
                    diffs[commit].iter().filter(|file| files.contains(file.path.as_str()));
                stack.record_edits(change, &history.commits[commit].sha, lasting, &mut contents)?;
            }
            for file in net.iter().filter(|file| applies_to(request.root(), file.path)) {
                change.bumps.extend(contents.bumps(file, &packages)?);
            }
        }
        set_files(change, files, &stack.paths);
        if change.in_tip && baseline.good.is_none_or(|good| !change.is_shipped_in(good.index)) {
            let unlisted = commits.iter().filter(|&&it| !is_ignored(&history.commits[it].sha));
            let files = unlisted.flat_map(|&commit| &diffs[commit]);
            change.cosmetic =
                !change.stack_files.is_empty() && is_cosmetic(files.clone(), &mut contents)?;
            if let Some(words) = &words {
                change.mentions = words.find_in(files, request.root(), &mut contents)?;
            }
            change.repairs = repairs.before(change, commits[0]);
            let mut edited = commits.iter().filter(|&&commit| !diffs[commit].is_empty()).peekable();
            change.copied_from_good = edited.peek().is_some()
                && edited.all(|&commit| copies.contains(&history.commits[commit].sha));
            new_changes.push((change, net));
        }
    }
    mark_reverts(new_changes, request.root(), &mut contents)?;

    let mut changes: Vec<_> = outlines.into_iter().map(|outline| outline.change).collect();
    changes.extend(absent_merges(request, &landed));
    Ok(Code {
        repo: request.repo.clone(),
        source: CodeSource::Mirror { fetch_error },
        tip,
        traced,
        merge_bases,
        changes,
        cut_at: (history.commits.len() == MAX_COMMITS).then_some(MAX_COMMITS as u32),
        frames,
    })
}

fn present<'a>(
    git: &Repository,
    shas: impl Iterator<Item = &'a CommitSha>,
) -> Result<BTreeSet<CommitSha>> {
    let shas: Vec<_> = shas.map(CommitSha::as_str).collect();
    Ok(git.resolve_all(&shas)?.into_iter().flatten().collect())
}

/// After history was rewritten from its very start, the new first commit counts as a change of `good`.
fn graft(commits: &mut [Commit], root: Option<&Commit>, good: &CommitSha) {
    if let Some(root) = commits.iter_mut().find(|it| Some(&**it) == root && it.parents.is_empty()) {
        root.parents.push(good.clone());
    }
}

fn default_branch_when_built(request: &Request<'_>, git: &Repository) -> Result<Option<CommitSha>> {
    let Some(head) = Mirror::default_branch(git)? else { return Ok(None) };
    let recent = git.mainline(&head, MAX_MAINLINE)?;
    match recent.into_iter().find(|it| landing_time(it, request.delivered) <= request.built_at()) {
        Some(commit) => Ok(Some(commit.sha)),
        None => git.mainline_at(&head, request.built_at()),
    }
}

/// The ancestor of `anchor` from which on down history is too old to be considered.
fn floor_below(
    anchor: &CommitSha,
    request: &Request<'_>,
    git: &Repository,
) -> Result<Option<CommitSha>> {
    let mainline = git.mainline(anchor, MAX_MAINLINE)?;
    let old = mainline.iter().find(|it| landing_time(it, request.delivered) < request.since());
    Ok(old.or(mainline.get(MAX_MAINLINE - 1)).map(|commit| commit.sha.clone()))
}

/// The files of each commit in the history. A merge has only those that it edited itself.
fn own_file_changes(
    git: &Repository,
    history: &History,
    contents: &mut Contents,
) -> Result<Vec<Vec<FileChange>>> {
    let mut by_commit = git.file_changes(&history.commits)?;
    let mut diffs = Vec::new();
    for commit in &history.commits {
        let mut own = Vec::new();
        for file in by_commit.remove(&commit.sha).unwrap_or_default() {
            if file.before.len() == 1
                || OwnDiff::read(&file, contents)?.is_none_or(|it| !it.is_empty())
            {
                own.push(file);
            }
        }
        diffs.push(own);
    }
    Ok(diffs)
}

/// Adding, moving or deleting a file is never cosmetic, whatever it holds.
fn is_cosmetic<'a>(
    files: impl Iterator<Item = &'a FileChange>,
    contents: &mut Contents,
) -> Result<bool> {
    for file in files {
        let is_edit =
            file.renamed_from.is_none() && file.after.is_some() && !file.before.contains(&None);
        if !is_edit || OwnDiff::read(file, contents)?.is_none_or(|diff| !diff.is_empty()) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a lockfile at `path` is in the service's folder or above it.
fn applies_to(root: Option<&str>, path: &str) -> bool {
    let (Some(root), Some((folder, _))) = (root, path.rsplit_once('/')) else { return true };
    root.split('/').zip(folder.split('/')).all(|(ours, theirs)| ours == theirs)
}

fn repairs(git: &Repository, tip: &CommitSha, history: &History) -> Result<Repairs> {
    let commits = git.recent_commits(tip, REPAIR_COMMITS)?;
    let since = commits.first().map(|newest| newest.committed_at - REPAIR_AGE);
    let found: Vec<_> = (commits.iter().filter(|commit| Some(commit.committed_at) >= since))
        .filter_map(|commit| Some((commit, repair_kind(&commit.title)?)))
        .collect();
    let files = git.file_changes(found.iter().map(|&(commit, _)| commit))?;
    let mut repairs = Repairs::default();
    for (Commit { sha, .. }, kind) in found {
        let paths = files.get(sha).into_iter().flatten().map(|file| file.path.as_str());
        repairs.add(sha, kind, history.find(sha), paths.collect());
    }
    Ok(repairs)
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
