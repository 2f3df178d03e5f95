//! Words what other incidents and other services have to do with a candidate.

use changegraph_domain::snapshot::{CallBasis, CodeChange, ConfigFolder, Culprit, Snapshot};
use changegraph_scorer::{Call, Candidate, Clue, Subject, applied_by};

use crate::package::Label::{Correlation, Fact};
use crate::package::Statement;
use crate::words::{deployment, span, time};

const MAX_CAUSES: usize = 3;
const MAX_SETTINGS: usize = 5;

pub(crate) fn earlier_causes(candidate: &Candidate<'_>) -> Vec<Statement> {
    let causes = candidate.earlier_causes.iter().take(MAX_CAUSES);
    causes
        .map(|cause| {
            let culprit = match (&cause.culprit, candidate.troubled_file) {
                (Culprit::Commit { sha, .. }, Some(path)) => {
                    format!("{}, which touched {path},", sha.short())
                }
                _ => "A change with the same ID".to_owned(),
            };
            Fact.says(format!(
                "{culprit} was confirmed as the cause of an earlier incident: \"{}\", at {}.",
                cause.incident,
                time(cause.onset)
            ))
        })
        .collect()
}

pub(crate) fn call(snapshot: &Snapshot, subject: Subject<'_>, call: Call<'_>) -> Vec<Statement> {
    let failing = snapshot.service.as_ref().map_or("the failing service", |service| &service.name);
    let called = &call.service.name;
    let what = match (subject, &call.service.root) {
        (Subject::Code(_), Some(root)) => format!("It touched {root}, the folder of"),
        _ => "It is a change to".to_owned(),
    };
    let shipped = call.deploy.map(|deploy| {
        Fact.says(format!(
            "It went live in {called} with {} at {}.",
            deployment(deploy),
            time(deploy.at)
        ))
    });
    let basis = match call.service.basis {
        CallBasis::Declared => format!("{failing} is declared to call"),
        CallBasis::Named => "the symptom names".to_owned(),
        CallBasis::FailedFirst => "began to fail first".to_owned(),
    };
    let why = Correlation.says(format!(
        "{what} {called}, which {basis}. It scores less than a change of {failing}'s own."
    ));
    shipped.into_iter().chain([why]).collect()
}

/// The settings that no clue has told of, and when the change went live.
pub(crate) fn config(
    snapshot: &Snapshot,
    folder: &ConfigFolder,
    change: &CodeChange,
    clues: &[Clue],
) -> Vec<Statement> {
    let told =
        change.clues.settings.iter().map(|setting| format!("It {setting}, in {}.", setting.path));
    let untold = told.filter(|text| !clues.iter().any(|clue| clue.explanation.starts_with(text)));
    let (onset, repo) = (snapshot.incident.onset, &folder.repo);
    let live = match applied_by(folder, change, onset) {
        Some(deploy) => Fact.says(format!(
            "It went live with {}, a deploy of {repo}, at {}, {} before onset.",
            deployment(deploy),
            time(deploy.at),
            span(onset - deploy.at)
        )),
        None => Correlation.says(format!(
            "No deploy of {repo} is recorded, so its landing at {} stands in for going live: {} before onset.",
            time(change.landed_at),
            span(onset - change.landed_at)
        )),
    };
    untold.take(MAX_SETTINGS).map(|text| Fact.says(text)).chain([live]).collect()
}
