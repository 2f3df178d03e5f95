//! Phrases that several statements share.

use changegraph_domain::Time;
use changegraph_domain::snapshot::{Activation, Code, CodeSource, LocatedFrame, Snapshot};
use changegraph_scorer::Subject;
use chrono::TimeDelta;

use crate::package::{ChangeKind, ChangeRef, Label};

pub(crate) fn time(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M UTC").to_string()
}

pub(crate) fn span(span: TimeDelta) -> String {
    let minutes = span.num_minutes().unsigned_abs() as usize;
    match minutes {
        0 => "less than a minute".to_owned(),
        1..120 => count(minutes, "minute"),
        120..2880 => count((minutes + 30) / 60, "hour"),
        _ => count((minutes + 720) / 1440, "day"),
    }
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let all = items.len();
    list_of(items, all)
}

/// As [`list`], for items that are the first of `all`.
pub(crate) fn list_of(items: impl IntoIterator<Item = impl ToString>, all: usize) -> String {
    const SHOWN: usize = 3;
    let shown = if all > SHOWN + 1 { SHOWN } else { all };
    let mut items: Vec<_> = items.into_iter().take(shown).map(|item| item.to_string()).collect();
    items.extend((all > shown).then(|| format!("{} more", all - shown)));
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn deployment(activation: &Activation) -> String {
    match &activation.sha {
        Some(sha) => format!("{} ({})", activation.deployment, sha.short()),
        None => activation.deployment.clone(),
    }
}

/// `src/cart.js:60 in total`, or as much of that as is known.
pub(crate) fn place(frame: &LocatedFrame, path: &str) -> String {
    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
    let function = frame.function.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    format!("{path}{line}{function}")
}

/// A change in a few words: `#412`, a short SHA, or its title.
pub(crate) fn name(subject: Subject<'_>) -> String {
    match subject {
        Subject::Code(change) | Subject::Config(_, change) => change.to_string(),
        Subject::Other(change) => change.title.clone(),
        Subject::Redeploy(it) => format!("Redeploy {}", deployment(it)),
        Subject::Rollback(it) => format!("Rollback to {}", deployment(it)),
        Subject::Deploy(it) => format!("Deploy {}", deployment(it)),
        Subject::CalledDeploy(service, it) => {
            format!("Deploy of {}, {}", service.name, deployment(it))
        }
    }
}

pub(crate) fn change_ref(snapshot: &Snapshot, subject: Subject<'_>) -> ChangeRef {
    let without_commit = |id: &String, url: Option<&String>| ChangeRef {
        kind: ChangeKind::Change,
        repo: None,
        number: None,
        sha: None,
        change_id: Some(id.clone()),
        title: name(subject),
        author: None,
        owners: Vec::new(),
        url: url.cloned(),
    };
    match subject {
        Subject::Code(change) | Subject::Config(_, change) => ChangeRef {
            kind: code_kind(change.number),
            repo: change.repo.as_ref().or(snapshot.code.as_ref().map(|code| &code.repo)).cloned(),
            number: change.number,
            sha: Some(change.sha.clone()),
            change_id: None,
            title: change.title.clone(),
            author: change.author.clone(),
            owners: change.owners.clone(),
            url: change.url.clone(),
        },
        Subject::Other(change) => without_commit(&change.id, None),
        Subject::Redeploy(it)
        | Subject::Rollback(it)
        | Subject::Deploy(it)
        | Subject::CalledDeploy(_, it) => without_commit(&it.deployment, it.url.as_ref()),
    }
}

pub(crate) fn code_kind(number: Option<u32>) -> ChangeKind {
    number.map_or(ChangeKind::Commit, |_| ChangeKind::PullRequest)
}

/// That one commit contains another is a fact only if git showed it.
pub(crate) fn ancestry_label(code: Option<&Code>, is_traced: bool) -> Label {
    match code.map(|code| &code.source) {
        Some(CodeSource::Mirror { .. }) if is_traced => Label::Fact,
        _ => Label::Correlation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_rounded_to_a_unit_that_reads_well() {
        let spans =
            [0, 1, 119, 150, 47 * 60, 49 * 60].map(|minutes| span(TimeDelta::minutes(minutes)));
        assert_eq!(
            spans,
            ["less than a minute", "1 minute", "119 minutes", "3 hours", "47 hours", "2 days"]
        );
    }

    #[test]
    fn a_long_list_is_cut() {
        assert_eq!(list(1..2), "1");
        assert_eq!(list(1..5), "1, 2, 3 and 4");
        assert_eq!(list(1..9), "1, 2, 3 and 5 more");
    }
}
