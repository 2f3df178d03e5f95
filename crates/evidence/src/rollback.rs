//! What to roll back to, what stands in the way, and the command that reverts the first suspect.

use changegraph_domain::Verdict;
use changegraph_domain::event::OtherChangeKind;
use changegraph_domain::snapshot::{Activation, Code, CodeChange, CodeSource, Snapshot};
use changegraph_scorer::{Exclusion, Good, Ranking, Subject, is_docs_or_tests};

use crate::package::Label::{Correlation, Fact, Unknown};
use crate::package::{Advice, Deployed, Migration, Rollback, Statement};
use crate::words::{change_ref, count, list, name, time};

const MAX_MIGRATIONS: usize = 20;
/// Where the usual tools keep them: Django, Prisma and most others, Rails, Flyway, Liquibase,
/// Alembic and Drizzle.
const MIGRATION_FOLDERS: [&str; 6] = [
    "/migrations/",
    "/db/migrate/",
    "/db/migration/",
    "/db/changelog/",
    "/alembic/versions/",
    "/drizzle/",
];

pub(crate) fn advise(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Rollback {
    let good = ranking.baseline.good;
    let suspect = match ranking.verdict() {
        Verdict::Likely | Verdict::Plausible => (ranking.latent.first())
            .map(|latent| Subject::Code(latent.change))
            .or(ranking.candidates.first().map(|first| first.subject)),
        Verdict::NoChangeExplains | Verdict::InsufficientData => None,
    };
    let (advice, summary) = judge(snapshot, ranking, suspect);
    let mut migrations = good.map(|good| migrations(snapshot, ranking, good)).unwrap_or_default();
    let mut warnings = Vec::from_iter(warn_of_migrations(&migrations));
    migrations.truncate(MAX_MIGRATIONS);
    if let Some(good) = good.filter(|_| advice == Advice::RollBack) {
        warnings.extend(warn_of_unknown_files(snapshot, ranking, good));
        warnings.extend(warn_of_later_deploys(snapshot, ranking));
    }
    let revert_command = match (suspect, &snapshot.code) {
        (Some(Subject::Code(change)), Some(code)) => Some(revert_command(code, change)),
        _ => None,
    };
    let target = good.map(|Good { activation, .. }| {
        let was_observed = !snapshot.deploys.given;
        Deployed {
            sha: activation.sha.clone(),
            deployment: was_observed.then(|| activation.deployment.clone()),
            url: activation.url.clone(),
            went_live_at: was_observed.then_some(activation.at),
            evidence: Vec::new(),
        }
    });
    Rollback { advice, summary, target, migrations, warnings, revert_command }
}

fn judge(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    suspect: Option<Subject<'_>>,
) -> (Advice, Statement) {
    let Some(Good { activation: good, .. }) = ranking.baseline.good else {
        let text = "No earlier release is known to have served without this issue.";
        return (Advice::NoTarget, Unknown.says(text));
    };
    let target = good.sha.as_ref().map_or(good.deployment.as_str(), |sha| sha.short());
    let returned = since_onset(snapshot, ranking).pop().filter(|last| {
        last.deployment == good.deployment || (last.sha.is_some() && last.sha == good.sha)
    });
    if let Some(returned) = returned {
        let text = format!("{target} went live again at {}.", time(returned.at));
        return (Advice::AlreadyRolledBack, Fact.says(text));
    }
    let (advice, text) = match suspect {
        Some(suspect) if !ranking.latent.is_empty() => (
            Advice::WouldNotHelp,
            format!("A rollback would not help: {target} already has {}.", name(suspect)),
        ),
        // A variable is part of the build, and so goes back with it.
        Some(Subject::Other(change)) if change.kind != OtherChangeKind::Env => (
            Advice::WouldNotHelp,
            format!(
                "A rollback would not undo \"{}\", which no deploy made. Undo it where it was made.",
                change.title
            ),
        ),
        Some(suspect) => (
            Advice::RollBack,
            format!("{target} is the last known good, and does not have {}.", name(suspect)),
        ),
        None if ranking.verdict() == Verdict::NoChangeExplains => (
            Advice::WouldNotHelp,
            format!(
                "A rollback to {target} is unlikely to help, since no change explains the failure."
            ),
        ),
        None => (
            Advice::RollBack,
            format!(
                "{target} is the last known good, though too little is known to blame a change since."
            ),
        ),
    };
    (advice, Correlation.says(text))
}

/// The service's changes that have gone live since the last known good, after onset too.
fn shipped_since<'a>(
    snapshot: &'a Snapshot,
    ranking: &'a Ranking<'_>,
    good: Good<'a>,
) -> impl Iterator<Item = &'a CodeChange> {
    let candidates = ranking.candidates.iter().map(|it| (it.subject, None));
    let set_aside = ranking.set_aside.iter().map(|it| (it.subject, Some(it.reason)));
    candidates.chain(set_aside).filter_map(move |(subject, exclusion)| {
        let Subject::Code(change) = subject else { return None };
        let mut since = good.index + 1..snapshot.deploys.activations.len();
        let is_shipped = match exclusion {
            Some(Exclusion::BeforeLastKnownGood | Exclusion::OtherService) => false,
            Some(Exclusion::NotDeployed { .. } | Exclusion::AfterOnset) => {
                // What a later deploy holds is not traced, so time stands in.
                let is_in_later =
                    snapshot.deploys.later.iter().any(|it| change.landed_at <= it.built_at);
                !change.is_shipped_in(good.index)
                    && (is_in_later || since.any(|index| change.is_shipped_in(index)))
            }
            // Reverting a migration's file does not undo what it did.
            _ => true,
        };
        is_shipped.then_some(change)
    })
}

fn migrations(snapshot: &Snapshot, ranking: &Ranking<'_>, good: Good<'_>) -> Vec<Migration> {
    let in_code = shipped_since(snapshot, ranking, good).filter_map(|change| {
        let path = change.files.iter().flatten().find(|path| is_migration(path))?;
        Some((Subject::Code(change), Some(path.clone())))
    });
    let recorded = (snapshot.other_changes.iter())
        .filter(|it| it.kind == OtherChangeKind::Migration && it.at > good.activation.at)
        .map(|change| (Subject::Other(change), None));
    let mut found: Vec<_> = in_code.chain(recorded).collect();
    found.sort_by_key(|(subject, _)| subject.made_at());
    let migration = |(subject, path)| Migration { change: change_ref(snapshot, subject), path };
    found.into_iter().map(migration).collect()
}

fn is_migration(path: &str) -> bool {
    let rooted = format!("/{}", path.to_ascii_lowercase());
    MIGRATION_FOLDERS.iter().any(|folder| rooted.contains(folder)) && !is_docs_or_tests(path, None)
}

fn warn_of_migrations(migrations: &[Migration]) -> Option<Statement> {
    let names = list(migrations.iter().map(|it| it.path.as_ref().unwrap_or(&it.change.title)));
    (!migrations.is_empty()).then(|| {
        Correlation.says(format!(
            "A migration has shipped since, and the older code may not run on today's schema: {names}."
        ))
    })
}

fn warn_of_unknown_files(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    good: Good<'_>,
) -> Option<Statement> {
    let is_unknown = snapshot.code.is_none()
        || shipped_since(snapshot, ranking, good).any(|change| change.files.is_none());
    is_unknown.then(|| {
        Unknown.says("Not every changed file is known, so a migration may have shipped since. A git mirror would show it.")
    })
}

/// What went live after both the onset and the failing release, oldest first.
fn since_onset<'a>(snapshot: &'a Snapshot, ranking: &Ranking<'_>) -> Vec<&'a Activation> {
    let deploys = &snapshot.deploys;
    let after_failing = ranking.baseline.failing.activation.map_or(0, |index| index + 1);
    let mut later: Vec<_> = (deploys.activations[after_failing..].iter().chain(&deploys.later))
        .filter(|it| it.at > snapshot.incident.onset)
        .collect();
    later.sort_by_key(|it| it.at);
    later.dedup_by(|later, earlier| later.deployment == earlier.deployment);
    later
}

fn warn_of_later_deploys(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Option<Statement> {
    let later = since_onset(snapshot, ranking);
    let last = later.last()?;
    Some(Fact.says(format!(
        "{} went live after onset, most recently at {}. A rollback would undo that too, with any fix.",
        count(later.len(), "deploy"),
        time(last.at)
    )))
}

/// It holds only SHAs, which are hex, so it is safe to paste into any shell.
fn revert_command(code: &Code, change: &CodeChange) -> String {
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
