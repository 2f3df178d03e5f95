//! Code facts from webhooks alone: the order of pushes stands in for ancestry, and there are no lines.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use changegraph_domain::snapshot::{
    Code, CodeChange, CodeSource, LocatedFrame, Location, PackageBump,
};
use changegraph_domain::{CommitSha, Time};
use changegraph_git::Commit;

use crate::changes::{Outline, list_stack_files, set_files};
use crate::facts::is_product;
use crate::signals::in_title_and_paths;
use crate::symptom::frames::{Listing, locate};
use crate::symptom::stack_paths;
use crate::{Delivered, Request};
use changegraph_timeline::changes::History;

/// `mirror_error` says why the repository's mirror could not be used, if it has one.
pub fn from_payloads(request: &Request<'_>, mirror_error: Option<String>) -> Code {
    let delivered = request.delivered;
    let Pieced { commits, heads, untold } = piece_together(delivered);
    let history = History::new(commits);
    let is_known = |sha: &&CommitSha| history.find(sha).is_some();
    let built_from = || heads.iter().rfind(|(at, _)| *at <= request.built_at()).map(|(_, sha)| sha);
    let tip = request.baseline.failing.sha.filter(is_known).or_else(built_from);

    let files_of = |index: usize| delivered.commit(&history.commits[index].sha)?.files.as_deref();
    let all_files = (0..history.commits.len()).filter_map(files_of).flatten();
    let listing = Listing::partial(all_files.map(String::as_str));
    let (frames, _) = locate(request, &listing);
    let (stack, terms) = (stack_paths(&frames), request.terms());

    let changes = request
        .outline(&history, tip)
        .into_iter()
        .filter(|it| !untold.contains(&it.change.sha))
        .map(|Outline { mut change, commits }| {
            let lists: Option<Vec<_>> = commits.iter().map(|&index| files_of(index)).collect();
            if let Some(lists) = lists {
                let files: BTreeSet<_> = lists.into_iter().flatten().map(String::as_str).collect();
                list_stack_files(&mut change, files.iter().copied(), &stack);
                set_files(&mut change, files.into_iter());
            }
            change.bumps = submodule_bumps(&change, &frames);
            if request.is_new(&change) && !terms.is_empty() {
                let counts = |path: &str| is_product(path, request.root());
                change.clues.words = Some(in_title_and_paths(&terms, &change, counts));
            }
            change
        })
        .collect();
    let deployed = request.deploys.all().filter_map(|it| it.sha.as_ref());
    Code {
        repo: request.repo.clone(),
        source: CodeSource::Payloads { mirror_error },
        tip: tip.cloned(),
        traced: deployed.filter(is_known).cloned().collect(),
        merge_bases: BTreeMap::new(),
        changes,
        frames,
        cut_at: Some(Delivered::LIMIT).filter(|&limit| {
            delivered.pushes().len().max(delivered.merges().len()) == limit as usize
        }),
        missing_blobs: None,
        crash_line_origin: None,
        crash_owners: Vec::new(),
        endpoint: None,
        key_uses: Vec::new(),
    }
}

/// A push lists a submodule like a file, and does not say to which commit it moved.
fn submodule_bumps(change: &CodeChange, frames: &[LocatedFrame]) -> Vec<PackageBump> {
    let is_on_stack = |path: &&String| {
        frames.iter().any(
            |frame| matches!(&frame.location, Location::Library { package } if package == *path),
        )
    };
    let bump = |path: &String| PackageBump {
        on_stack: path.clone(),
        package: path.clone(),
        lockfile: path.clone(),
        from: Vec::new(),
        to: Vec::new(),
    };
    change.files.iter().flatten().filter(is_on_stack).map(bump).collect()
}

struct Pieced {
    commits: Vec<Commit>,
    /// Each head of the default branch, oldest first.
    heads: Vec<(Time, CommitSha)>,
    /// Commits known only as the `before` of a push.
    untold: HashSet<CommitSha>,
}

/// One push, or one merge that came without its push.
struct Step<'a> {
    at: Time,
    to_default_branch: bool,
    before: Option<&'a CommitSha>,
    after: &'a CommitSha,
    /// Each commit, and whether this is the step that counts for it.
    commits: Vec<(&'a CommitSha, bool)>,
}

fn piece_together(delivered: &Delivered) -> Pieced {
    let steps = steps(delivered);
    let told: HashSet<_> =
        steps.iter().flat_map(|step| &step.commits).map(|&(sha, _)| sha).collect();
    let mut pieced = Pieced { commits: Vec::new(), heads: Vec::new(), untold: HashSet::new() };
    let commit = |sha: &CommitSha, parent: Option<&CommitSha>, at: Time| {
        let pushed = delivered.commit(sha);
        Commit {
            sha: sha.clone(),
            parents: parent.into_iter().cloned().collect(),
            committed_at: pushed.map_or(at, |it| it.committed_at),
            author: String::new(),
            title: pushed.map(|it| it.title.clone()).unwrap_or_default(),
        }
    };
    for step in &steps {
        // Time bridges a push that never reached us. Between pushes of one second it cannot.
        let previous = (pieced.heads.iter().filter(|_| step.to_default_branch))
            .rfind(|(at, _)| *at < step.at || step.before.is_none())
            .map(|(_, sha)| sha.clone());
        if let Some(before) = step.before
            && !told.contains(before)
            && pieced.untold.insert(before.clone())
        {
            pieced.commits.push(commit(before, previous.as_ref(), Time::UNIX_EPOCH));
        }
        let mut parent = step.before.or(previous.as_ref());
        for &(sha, counts) in &step.commits {
            pieced.commits.extend(counts.then(|| commit(sha, parent, step.at)));
            parent = Some(sha);
        }
        pieced.heads.extend(step.to_default_branch.then(|| (step.at, step.after.clone())));
    }
    pieced
}

fn steps(delivered: &Delivered) -> Vec<Step<'_>> {
    let pushes = delivered.pushes();
    let mut steps: Vec<_> = (pushes.iter().enumerate())
        .map(|(index, push)| Step {
            at: push.at,
            to_default_branch: push.to_default_branch,
            before: push.before.as_ref(),
            after: &push.after,
            commits: (push.commits.iter())
                .map(|commit| (&commit.sha, delivered.push_of(&commit.sha) == Some(index)))
                .collect(),
        })
        .collect();
    let default_branches: BTreeSet<_> =
        pushes.iter().filter(|push| push.to_default_branch).map(|push| &push.branch).collect();
    let unpushed =
        delivered.merges().iter().filter(|merge| delivered.push_of(&merge.sha).is_none());
    steps.extend(unpushed.map(|merge| {
        Step {
            at: merge.at,
            to_default_branch: (merge.pull_request.base_branch.as_ref())
                .is_none_or(|base| default_branches.is_empty() || default_branches.contains(base)),
            before: None,
            after: &merge.sha,
            commits: vec![(&merge.sha, true)],
        }
    }));
    steps.sort_by_key(|step| step.at);
    steps
}
