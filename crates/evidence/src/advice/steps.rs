//! What to do next, the most useful first. Every verdict gets at least one step.

use changegraph_domain::Verdict;
use changegraph_domain::event::OtherChangeKind;
use changegraph_domain::snapshot::{OtherChange, Snapshot, crash_site};
use changegraph_scorer::{Advice, Basis, Course, Doubt, Grounds, Ranking, Subject, WayBack};

use super::release;
use crate::outside;
use crate::package::Label::{Correlation, Hypothesis, Unknown};
use crate::package::Statement;
use crate::words::{deployment, list, name, place, span, time};

/// Of the tied flags and settings, and of other services' deploys.
const MOST_LISTED: usize = 3;

pub(super) fn next(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    advice: &Advice<'_>,
    can_revert: bool,
) -> Vec<Statement> {
    let planner = Planner { snapshot, ranking, advice, can_revert };
    let action = planner.action().map(|text| Hypothesis.says(text));
    let leads = match advice.course {
        Course::RolledBack(_) | Course::Reverted(_) | Course::Undone(_) | Course::NoChange => {
            Vec::new()
        }
        Course::CheckFirst(Doubt::Resolved | Doubt::UnknownEnvironment, _) => Vec::new(),
        _ => planner.leads(),
    };
    let mut steps: Vec<_> = action.into_iter().chain(leads).collect();
    if steps.is_empty() {
        steps.push(Hypothesis.says(
            "Check what else changed around onset: traffic, data, and the systems that this service uses.",
        ));
    }
    steps.extend(planner.fallback().map(|text| Hypothesis.says(text)));
    steps
}

struct Planner<'a> {
    snapshot: &'a Snapshot,
    ranking: &'a Ranking<'a>,
    advice: &'a Advice<'a>,
    can_revert: bool,
}

impl Planner<'_> {
    /// What the advice itself calls for.
    fn action(&self) -> Option<String> {
        let suspect = self.advice.suspect.map(|it| name(it.subject));
        let keep_out = suspect.as_ref().filter(|_| self.can_revert);
        let keep_out = keep_out.map(|it| format!(" Revert or fix {it} before the next deploy."));
        Some(match &self.advice.course {
            course if self.advice.proposed(self.ranking).is_some() => {
                let keep_out = keep_out.filter(|_| matches!(course, Course::RolledBack(_)));
                format!("Confirm {} as the cause, or name another.{}", suspect?, keep_out.unwrap_or_default())
            }
            Course::RolledBack(_) if self.ranking.grounds == Grounds::Recovered => {
                "Find which of the changes that were rolled back is the cause, before they are deployed again.".to_owned()
            }
            Course::Restore(change) => format!("Revert {change}, which {}.", list(&change.clues.settings)),
            Course::Dropped(name) => format!(
                "Restore \"{name}\", with its data from a backup, or deploy code that no longer uses it."
            ),
            Course::WentOn(_) => return None,
            Course::RollBack(way) => format!("Roll back {}.", self.whither(way)),
            Course::Undo(change) | Course::CheckFirst(Doubt::Variable(change), _) => self.undo(change),
            Course::SameCode | Course::CheckFirst(Doubt::Redeployed, _) => {
                "Look at what else the deploy changed, such as settings, variables, dependencies or the image, and undo that."
                    .to_owned()
            }
            Course::RolledBack(_) | Course::Reverted(_) | Course::Undone(_) | Course::CheckFirst(Doubt::MayBeFixed(_), _) => {
                format!("Check that the failure has stopped.{}", keep_out.unwrap_or_default())
            }
            Course::SeenBefore | Course::CheckFirst(Doubt::Predates, _) if suspect.is_none() => {
                let first = self.snapshot.incident.earlier_episodes.iter().map(|it| it.from).min()?;
                format!("Look at what changed before {}, the earliest time that it is known to have failed.", time(first))
            }
            Course::NoChange => "Deal with the cause where it lies. No change needs undoing.".to_owned(),
            Course::CheckFirst(Doubt::Resolved, _) => match self.snapshot.aftermath.confirmed {
                Some(_) => "Check that the cause is fixed for good.".to_owned(),
                None => "Check what ended it, and confirm the cause.".to_owned(),
            },
            Course::CheckFirst(Doubt::UnknownEnvironment, _) => {
                "Open the issue, and check which environment it is in.".to_owned()
            }
            Course::CheckFirst(Doubt::OldRelease(live), _) => format!(
                "Check whether {} fails too. If it does not, replace the stale clients or instances.",
                deployment(live)
            ),
            Course::CheckFirst(Doubt::WasRollback, _) => {
                "Check whether the older code suits today's data and settings. If it does not, roll forward with a fix."
                    .to_owned()
            }
            Course::CheckFirst(..) | Course::SeenBefore | Course::NoTarget => {
                let is_confirmed = self.advice.suspect?.basis == Basis::Confirmed;
                let remedy = if self.can_revert { "revert or fix" } else { "fix" };
                match is_confirmed {
                    true => format!("Deploy a change that will {remedy} {}.", suspect?),
                    false => format!("Check {} against the failure. If it fits, {remedy} it.", suspect?),
                }
            }
        })
    }

    /// Where else the cause may be.
    fn leads(&self) -> Vec<Statement> {
        if self.snapshot.aftermath.confirmed.is_some() || self.ranking.verdict() == Verdict::Likely
        {
            return Vec::new();
        }
        let mut leads = Vec::from_iter(self.peer().map(|text| Hypothesis.says(text)));
        if self.advice.suspect.is_some() {
            return leads;
        }
        if let Some(cause) = self.ranking.outside {
            leads.insert(0, Hypothesis.says(outside::what_to_check(cause)));
            return leads;
        }
        let tied = || self.ranking.contenders();
        let settings = tied().filter_map(|it| match it.subject {
            Subject::Other(change) => Some(Hypothesis.says(self.undo(change))),
            Subject::Config(_, change) => Some(
                Hypothesis.says(format!("Check {change}, which {}.", list(&change.clues.settings))),
            ),
            _ => None,
        });
        if self.ranking.verdict() == Verdict::Plausible {
            leads.extend(settings.take(MOST_LISTED));
            let latent = self.ranking.latent.iter().map(|it| Subject::Code(it.change));
            let near = latent.chain(tied().filter(|it| it.touches()).map(|it| it.subject));
            let near = list(near.map(name));
            leads.extend((!near.is_empty()).then(|| {
                Hypothesis.says(format!("Read the changes that touch the failing code: {near}."))
            }));
        }
        leads.extend(self.other_deploys().map(|text| Correlation.says(text)));
        if self.ranking.verdict() == Verdict::InsufficientData && !self.ranking.is_old_failure() {
            leads.push(
                Unknown.says("Supply what the unknowns ask for, and the changes are ranked again."),
            );
        }
        leads
    }

    /// What is left if the checks find nothing.
    fn fallback(&self) -> Option<String> {
        match &self.advice.course {
            Course::CheckFirst(Doubt::Resolved, _) => None,
            Course::CheckFirst(_, Some(way)) => Some(format!(
                "If the failure goes on and nothing else explains it, roll back {}.",
                self.whither(way)
            )),
            _ => None,
        }
    }

    fn whither(&self, way: &WayBack<'_>) -> String {
        let service = self.advice.service.map(|it| format!("{it} ")).unwrap_or_default();
        format!("{service}to {}", release(self.snapshot, way.target))
    }

    fn undo(&self, change: &OtherChange) -> String {
        let again =
            self.snapshot.other_changes.iter().rfind(|it| it.id == change.id && it.at > change.at);
        match again {
            Some(again) => format!(
                "\"{}\" was followed by \"{}\" at {}. Check whether that undid it, and whether the failure stopped.",
                change.title,
                again.title,
                time(again.at)
            ),
            None => format!("{}: \"{}\".", remedy(change), change.title),
        }
    }

    /// Which system to check, where it is called, and who owns that code.
    fn peer(&self) -> Option<String> {
        let peer = self.ranking.peer.as_ref()?;
        let mut text = match &peer.host {
            Some(host) => format!("Check {host}, which may be down."),
            None => format!("Check the system that did not answer (\"{}\").", peer.sign),
        };
        if let Some(code) = &self.snapshot.code
            && let Some((frame, path)) = crash_site(&code.frames)
        {
            let owners = match list(&code.crash_owners) {
                owners if owners.is_empty() => "which has no owner in CODEOWNERS".to_owned(),
                owners => format!("owned by {owners}"),
            };
            text += &format!(" It is called at {}, {owners}.", place(frame, path));
        }
        Some(text)
    }

    /// Other services' deploys just before onset, less the one that the advice is about.
    fn other_deploys(&self) -> Option<String> {
        let others = self
            .snapshot
            .nearby_deploys
            .iter()
            .filter(|it| Some(&*it.service) != self.advice.service);
        let described = list(others.map(|it| {
            let lead = span(self.snapshot.incident.onset - it.activation.at);
            format!("{} ({lead} before)", it.service)
        }));
        (!described.is_empty()).then(|| {
            format!("Check the other services that were deployed just before onset: {described}.")
        })
    }
}

fn remedy(change: &OtherChange) -> &'static str {
    match change.kind {
        OtherChangeKind::Flag => "Switch the flag back",
        OtherChangeKind::Env => "Restore the variable, and deploy again",
        OtherChangeKind::Config => "Restore the setting",
        OtherChangeKind::Migration => "Reverse the migration, or make the code suit it",
        OtherChangeKind::Other => "Undo it where it was made",
    }
}
