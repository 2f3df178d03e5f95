//! What git can tell of the time since an incident began.

use changegraph_domain::snapshot::{CodeChange, RevertTrial, Snapshot};
use changegraph_domain::{CommitSha, ShaPrefix, Time};
use changegraph_git::{Repository, Result};
use changegraph_timeline::changes::number_in_title;

use crate::changes::unplaced;
use crate::{HORIZON, Span};

/// Tries a revert of the suspect. That reads whole files, so it is done for no other change.
pub fn try_revert(
    snapshot: &Snapshot,
    suspect: Option<&CodeChange>,
    git: &Repository,
) -> Result<Option<RevertTrial>> {
    let Some(change) = suspect else { return Ok(None) };
    let Some(Span { base: Some(base), head }) = Span::of_change(change, git)? else {
        return Ok(None);
    };

    let onset = snapshot.incident.onset;
    let branch = git.default_branch();
    let branch = branch.map(|head| git.mainline_at(head, onset + HORIZON)).transpose()?.flatten();
    let tip = snapshot.code.as_ref().and_then(|code| code.tip.as_ref());
    let deploys = snapshot.deploys.activations.iter().chain(&snapshot.deploys.later);
    let latest = deploys.filter(|it| it.at > onset).max_by_key(|it| it.at);
    let latest = latest.and_then(|it| it.sha.as_ref()).filter(|&sha| Some(sha) != tip);

    let try_on = |onto: Option<&CommitSha>| match git.present(onto)?.first() {
        Some(onto) if git.merge_base(onto, &change.sha)?.as_ref() == Some(&change.sha) => {
            git.try_revert((&base, &head), onto).map(Some)
        }
        _ => Ok(None),
    };
    // A change to a release branch is reverted there.
    let on_branch = match try_on(branch.as_ref())? {
        None => try_on(tip)?,
        outcome => outcome,
    };
    let in_later_release = try_on(latest)?;
    Ok(on_branch.map(|on_branch| RevertTrial {
        change: change.sha.clone(),
        on_branch,
        in_later_release,
    }))
}

/// The commit that a SHA names, as a change that is not placed in any release.
pub fn describe_commit(named: &ShaPrefix, git: &Repository) -> Result<Option<CodeChange>> {
    let Some(sha) = git.resolve(named.as_str())?.filter(|sha| named.names(sha)) else {
        return Ok(None);
    };
    let commit = git.commit(&sha)?;
    Ok(Some(CodeChange {
        number: number_in_title(&commit.title),
        is_merge: commit.parents.len() > 1,
        landing_reported: false,
        author: Some(commit.author),
        ..unplaced(&sha, &commit.title, commit.committed_at)
    }))
}

/// A change whose commits are not known, so that no command is offered to revert it.
pub fn known_only_by_sha(sha: &CommitSha, at: Time) -> CodeChange {
    CodeChange { commits: Vec::new(), ..unplaced(sha, "A commit outside the ranked changes", at) }
}
