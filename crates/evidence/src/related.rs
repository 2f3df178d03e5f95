//! Words what other incidents and other services have to do with a candidate.

use changegraph_domain::snapshot::{Culprit, Snapshot};
use changegraph_scorer::{Call, Candidate, Subject};

use crate::package::Label::{Correlation, Fact};
use crate::package::Statement;
use crate::words::{deployment, time};

const MAX_CAUSES: usize = 3;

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
    let why = Correlation.says(format!(
        "{what} {called}, which {failing} is declared to call. It scores less than a change of {failing}'s own."
    ));
    shipped.into_iter().chain([why]).collect()
}
