//! The command that reverts the suspect, where that would work.

use changegraph_domain::snapshot::{Code, CodeChange, CodeSource, RevertOutcome, Snapshot};
use changegraph_scorer::{Advice, Course};

use crate::package::Label::{Correlation, Fact};
use crate::package::Statement;
use crate::words::list;

#[derive(Default)]
pub(super) struct Revert {
    pub(super) command: Option<String>,
    pub(super) warning: Option<Statement>,
}

pub(super) fn of(snapshot: &Snapshot, advice: &Advice<'_>) -> Revert {
    let suspect = advice.suspect.and_then(|it| it.subject.commit());
    // A confirmed commit of which only the SHA is known cannot be checked, or told from a merge.
    let Some((change, code)) =
        suspect.filter(|it| !it.commits.is_empty()).zip(snapshot.code.as_ref())
    else {
        return Revert::default();
    };
    let withheld = |warning| Revert { command: None, warning: Some(warning) };
    let offered = |warning| Revert { command: Some(command(code, change)), warning };
    let neighbours =
        snapshot.change_lists().find(|all| all.contains(change)).unwrap_or(&code.changes);
    if matches!(advice.course, Course::Dropped(_) | Course::Undone(_)) {
        return Revert::default();
    }
    match snapshot.aftermath.revert_of(change).map(|trial| &trial.on_branch) {
        Some(RevertOutcome::Applies) => offered(None),
        Some(RevertOutcome::NothingToUndo) => {
            withheld(Fact.says(format!("{change} is already reverted on the default branch.")))
        }
        Some(RevertOutcome::Conflicts(paths)) => {
            let by = list(later_in(neighbours, change, paths));
            let by = if by.is_empty() { by } else { format!(" See {by}.") };
            withheld(Fact.says(format!(
                "A revert of {change} would conflict: its lines in {} were rewritten since.{by}",
                list(paths)
            )))
        }
        // With no lines to compare, the later changes' files and titles have to do.
        None => {
            let later = later_in(neighbours, change, change.files.as_deref().unwrap_or_default());
            match later.iter().find(|it| it.is_titled_as_revert_of(change)) {
                Some(revert) => withheld(
                    Correlation
                        .says(format!("By the title of {revert}, {change} is already reverted.")),
                ),
                None if let Some(repo) = change.repo.as_ref().filter(|_| later.is_empty()) => {
                    offered(Some(Fact.says(format!("The revert is to be made in {repo}."))))
                }
                None => offered((!later.is_empty()).then(|| {
                    Correlation.says(format!(
                        "A revert of {change} may conflict: {} changed the same files since.",
                        list(&later)
                    ))
                })),
            }
        }
    }
}

/// The changes that landed after `change` and touched one of `paths`, newest first.
fn later_in<'a>(
    changes: &'a [CodeChange],
    change: &CodeChange,
    paths: &[String],
) -> Vec<&'a CodeChange> {
    let later = changes.iter().rev().take_while(|it| it.sha != change.sha);
    later.filter(|it| it.files.iter().flatten().any(|path| paths.contains(path))).collect()
}

/// It holds only SHAs, which are hex, so it is safe to paste into any shell.
fn command(code: &Code, change: &CodeChange) -> String {
    let is_titled_as_merge = change.commits.last().is_some_and(|it| it.title.starts_with("Merge "));
    // Payloads name no parents. Git takes `-m 1` for a commit that is no merge, too.
    let may_be_merge = matches!(code.source, CodeSource::Payloads { .. })
        && (is_titled_as_merge || change.commits.len() == 1);
    if change.is_merge || may_be_merge {
        return format!("git revert -m 1 {}", change.sha);
    }
    let newest_first = change.commits.iter().rev().map(|commit| commit.sha.as_str());
    format!("git revert {}", newest_first.collect::<Vec<_>>().join(" "))
}
