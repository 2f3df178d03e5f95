//! Words the scorer's advice: what a rollback would do, how to revert, and what to do next.

mod revert;
mod steps;
mod warnings;

use changegraph_domain::snapshot::{Activation, Snapshot};
use changegraph_scorer::{Advice, Course, Doubt, Ranking, Subject, WayBack};

use crate::package::Label::{Correlation, Fact, Unknown};
use crate::package::{self, Deployed, Removes, Rollback, Statement};
use crate::words::{count, deployment, name, time};
use crate::{outcome, outside};

const MAX_MIGRATIONS: usize = 20;

pub(crate) fn describe(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    advice: &Advice<'_>,
) -> (Rollback, Vec<Statement>) {
    let (kind, way) = match &advice.course {
        Course::RollBack(way) => (package::Advice::RollBack, Some(way)),
        Course::CheckFirst(_, way) => (package::Advice::CheckFirst, way.as_ref()),
        Course::RolledBack(way) => (package::Advice::AlreadyRolledBack, Some(way)),
        Course::Reverted(_) | Course::Undone(_) => (package::Advice::AlreadyRolledBack, None),
        Course::Undo(_)
        | Course::Restore(_)
        | Course::Dropped(_)
        | Course::WentOn(_)
        | Course::SameCode
        | Course::SeenBefore
        | Course::NoChange => (package::Advice::WouldNotHelp, None),
        Course::NoTarget => (package::Advice::NoTarget, None),
    };
    let mut migrations =
        way.map(|way| warnings::migrations(snapshot, advice, way)).unwrap_or_default();
    let mut warnings = Vec::from_iter(warnings::of_migrations(&migrations));
    migrations.truncate(MAX_MIGRATIONS);
    if let Some(way) = way.filter(|_| kind != package::Advice::AlreadyRolledBack) {
        warnings.extend(warnings::of_going_back(snapshot, way));
    }
    let revert = revert::of(snapshot, advice);
    warnings.extend(revert.warning);

    let rollback = Rollback {
        advice: kind,
        summary: summary(snapshot, advice),
        service: advice.service.map(str::to_owned),
        target: way.map(|way| target(snapshot, way.target)),
        removes: way.map(|way| Removes {
            deploys: way.deploys,
            changes: way.changes.as_ref().map(Vec::len),
        }),
        migrations,
        warnings,
        revert_command: revert.command,
    };
    let steps = steps::next(snapshot, ranking, advice, rollback.revert_command.is_some());
    (rollback, steps)
}

fn target(snapshot: &Snapshot, activation: &Activation) -> Deployed {
    let was_observed = !snapshot.deploys.given;
    Deployed {
        sha: activation.sha.clone(),
        deployment: was_observed.then(|| activation.deployment.clone()),
        url: activation.url.clone(),
        went_live_at: was_observed.then_some(activation.at),
        evidence: Vec::new(),
    }
}

fn summary(snapshot: &Snapshot, advice: &Advice<'_>) -> Statement {
    let suspect = advice.suspect.map(|it| name(it.subject));
    let what = suspect.as_deref().unwrap_or("the deploy in question");
    match &advice.course {
        Course::RollBack(way) => {
            let target = release(snapshot, way.target);
            let lacking = match advice.suspect.and_then(|it| it.subject.code()) {
                Some(change) => format!("the newest release without {change}"),
                None => "the release before the deploy in question".to_owned(),
            };
            Correlation.says(format!("{target} is {lacking}. Going back removes {}.", removal(way)))
        }
        Course::CheckFirst(doubt, way) => {
            let going_back = way.as_ref().map(|way| {
                format!(" Going back to {} removes {}.", release(snapshot, way.target), removal(way))
            });
            Correlation.says(reason(*doubt, what) + &going_back.unwrap_or_default())
        }
        Course::RolledBack(WayBack { target, .. }) => {
            Fact.says(format!("{} went live again at {}.", deployment(target), time(target.at)))
        }
        Course::Reverted(release) => Fact.says(format!(
            "{} went live at {}, and has undone {what}.",
            deployment(release),
            time(release.at)
        )),
        Course::Undo(change) => Correlation.says(format!(
            "A rollback would not undo \"{}\", which is not in the code.",
            change.title
        )),
        Course::Undone(undoing) => Fact.says(format!("{what} was undone by {}.", outcome::remedy(*undoing))),
        Course::WentOn(undoing) => Correlation.says(format!(
            "A rollback would not help: the failure went on after {}.",
            outcome::remedy(*undoing)
        )),
        Course::Restore(change) => Correlation.says(format!(
            "Rolling back the code would not undo {change}, which changed the service's configuration."
        )),
        Course::Dropped(name) => Correlation.says(format!(
            "Rolling back the code will not restore the column or table \"{name}\", which the migration in {what} took away."
        )),
        Course::SameCode => Correlation.says(
            "The same commit was deployed again, so there is no code to roll back. Something else changed with it.",
        ),
        Course::SeenBefore => Correlation.says(format!(
            "A rollback would not help: the failure predates {}.",
            (advice.deploy.filter(|deploy| snapshot.incident.earlier_episodes.iter().any(|it| it.from < deploy.at)))
                .map_or("the latest changes".to_owned(), deployment)
        )),
        Course::NoChange => Fact.says("A rollback would not help: an engineer found that no change caused this."),
        Course::NoTarget => Unknown.says(format!(
            "No release is recorded that came before {what} and did not have this failure."
        )),
    }
}

fn reason(doubt: Doubt<'_>, suspect: &str) -> String {
    match doubt {
        Doubt::Resolved => "The incident is resolved, so a rollback may be needless.".to_owned(),
        Doubt::UnknownEnvironment => {
            "It is not known that this failure is production's.".to_owned()
        }
        Doubt::OldRelease(live) => {
            format!(
                "The failure comes from an old release. {} serves now, and may not have it.",
                deployment(live)
            )
        }
        Doubt::NotShipped => {
            format!("The records do not show which deploy of this service brought {suspect}.")
        }
        Doubt::WasRollback => {
            "The last deploy was itself a rollback. Going back further is unlikely to mend that."
                .to_owned()
        }
        Doubt::MayBeFixed(release) => format!(
            "{} has changed the lines of {suspect} since. It may be the fix, which a rollback would remove.",
            deployment(release)
        ),
        Doubt::Variable(change) => format!(
            "A rollback undoes \"{}\" only on platforms where a release keeps its own variables.",
            change.title
        ),
        Doubt::Redeployed => {
            "The last deploy changed no code, but the code that it kept has not served long."
                .to_owned()
        }
        Doubt::Latent => format!("{suspect} served quietly for a while, so the way back is long."),
        Doubt::SeenOn(release) => {
            format!("The release before, {}, had this failure too.", deployment(release))
        }
        Doubt::TiedWith(Subject::Other(change)) => {
            format!("\"{}\" came after the deploy, and a rollback would not undo it.", change.title)
        }
        Doubt::TiedWith(change) => {
            format!("{} changed the configuration, and a rollback would not undo it.", name(change))
        }
        Doubt::Outside(cause) => {
            format!(
                "The failure looks like {}, which a rollback would not mend.",
                outside::name(cause)
            )
        }
        Doubt::Predates => {
            "The failure predates the latest changes, so undoing only those would not help."
                .to_owned()
        }
        Doubt::NothingPointsAtDeploy => {
            "Little points at a deploy, and nothing clears it.".to_owned()
        }
    }
}

/// A release as the engineer knows it: `why` is given commits, and no deploys.
fn release(snapshot: &Snapshot, activation: &Activation) -> String {
    match &activation.sha {
        Some(sha) if snapshot.deploys.given => sha.short().to_owned(),
        _ => deployment(activation),
    }
}

fn removal(way: &WayBack<'_>) -> String {
    let changes = way.changes.as_ref().map(|it| format!(" and {}", count(it.len(), "change")));
    count(way.deploys, "deploy") + &changes.unwrap_or_default()
}
