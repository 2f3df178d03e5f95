//! Whether, when and how a change was undone after onset.

use changegraph_domain::event::ActivationKind;
use changegraph_domain::paths::is_migration;
use changegraph_domain::snapshot::{
    Activation, Code, CodeChange, CodeSource, OtherChange, Snapshot,
};
use changegraph_domain::{CommitSha, Time};

use crate::placement::contains;
use crate::{Call, Subject};

#[derive(Debug, Clone, Copy)]
pub struct Undoing<'a> {
    /// When that went live.
    pub at: Time,
    pub remedy: Remedy<'a>,
}

#[derive(Debug, Clone, Copy)]
pub enum Remedy<'a> {
    /// To this release, which lacks the change.
    Rollback(&'a Activation),
    /// The rollout that brought it failed, which on some platforms takes it out again.
    Abort(&'a Activation),
    Revert(&'a CodeChange),
    /// This change edited its lines.
    Fix(&'a CodeChange),
    /// The same flag or setting was changed again.
    Switch(&'a OtherChange),
}

impl Undoing<'_> {
    /// Whether nothing of the change is left.
    pub(crate) fn is_whole(&self, subject: Subject<'_>) -> bool {
        let mut files = subject.code().into_iter().flat_map(|it| it.files.iter().flatten());
        match (self.remedy, subject) {
            (Remedy::Switch(again), Subject::Other(change)) => {
                reverses(&again.title, &change.title)
            }
            (Remedy::Fix(_) | Remedy::Abort(_), _) => false,
            // What a migration did to the data stays.
            _ => !files.any(|path| is_migration(path)),
        }
    }
}

/// Whether a flag's title says that it went back to how it was.
fn reverses(later: &str, earlier: &str) -> bool {
    let says = |title: &str, any: &[&str]| {
        // Of "false -> true", only the end is its state.
        let state = ["->", "→", " to "]
            .iter()
            .fold(title, |rest, arrow| rest.rsplit(arrow).next().unwrap_or(rest));
        state.split_whitespace().any(|word| {
            any.contains(&word.to_lowercase().trim_matches(['.', ',', ':', '(', ')', '"']))
        })
    };
    let is_off = |title| says(title, &["off", "false", "0%", "disable", "disabled"]);
    let is_back = |word: &str| {
        ["back", "revert", "reverted", "restore", "restored"].contains(&&*word.to_lowercase())
    };
    is_off(later) != is_off(earlier) || later.split_whitespace().any(is_back)
}

/// As "on for 100%" does after "on for 10%".
fn goes_further(later: &str, earlier: &str) -> bool {
    let share = |title: &str| {
        title.rsplit_once('%')?.0.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse::<u8>().ok()
    };
    share(later).zip(share(earlier)).is_some_and(|(later, earlier)| later > earlier && earlier > 0)
}

/// One change, with the releases and the later changes of whatever ships it.
pub(crate) struct Track<'a> {
    subject: Subject<'a>,
    onset: Time,
    /// As [`CodeChange::shipped_in`] counts them.
    releases: Vec<&'a Activation>,
    changes: &'a [CodeChange],
    other_changes: &'a [OtherChange],
    /// Set when they are the failing service's own.
    code: Option<&'a Code>,
    /// It ships with the failing service's releases.
    pub(super) is_own: bool,
}

impl<'a> Track<'a> {
    pub(crate) fn of(snapshot: &'a Snapshot, subject: Subject<'a>, call: Option<Call<'a>>) -> Self {
        let code = snapshot.code.as_ref();
        let own = Self {
            subject,
            onset: snapshot.incident.onset,
            releases: snapshot.deploys.all().collect(),
            changes: code.map_or(&[], |code| &code.changes),
            other_changes: &snapshot.other_changes,
            code,
            is_own: !matches!(subject, Subject::Other(_)),
        };
        match (subject, call) {
            (Subject::Config(folder, _), _) => Self {
                releases: folder.deploys.iter().collect(),
                changes: &folder.changes,
                code: None,
                is_own: false,
                ..own
            },
            (Subject::Code(_), Some(Call { deploy: None, .. })) | (_, None) => own,
            (_, Some(Call { service, .. })) => Self {
                releases: service.all_deploys().collect(),
                changes: service.changes.as_deref().unwrap_or_default(),
                other_changes: &service.other_changes,
                code: None,
                is_own: false,
                ..own
            },
        }
    }

    /// The undoing that was in force at `time`.
    pub(crate) fn undoing_at(&self, time: Time) -> Option<Undoing<'a>> {
        let is_since_onset = |at: Time| self.onset < at && at <= time;
        if let Subject::Other(change) = self.subject {
            let again = self
                .other_changes
                .iter()
                .rfind(|it| it.id == change.id && is_since_onset(it.at))?;
            let undoing = Undoing { at: again.at, remedy: Remedy::Switch(again) };
            return (!goes_further(&again.title, &change.title)).then_some(undoing);
        }
        if matches!(self.subject, Subject::Config(..))
            && self.releases.iter().all(|it| it.at > self.onset)
        {
            let (mend, remedy) = self.mend(|change| is_since_onset(change.landed_at))?;
            return Some(Undoing { at: mend.landed_at, remedy });
        }
        let mut since_onset =
            Vec::from_iter(self.releases.iter().filter(|it| is_since_onset(it.at)));
        since_onset.sort_by_key(|release| release.at);
        since_onset.into_iter().rev().map_while(|release| self.undoing_by(release)).last()
    }

    /// The undoing in the failing service's release of this commit.
    pub(super) fn undoing_in(&self, sha: &CommitSha) -> Option<Undoing<'a>> {
        let release =
            self.releases.iter().rfind(|it| self.is_own && it.sha.as_ref() == Some(sha))?;
        self.undoing_by(release)
    }

    fn undoing_by(&self, release: &'a Activation) -> Option<Undoing<'a>> {
        let index = self.releases.iter().position(|it| it.has_code_of(release))?;
        let first = self.releases[index];
        let has = |change: &CodeChange| match self.code {
            Some(code) => contains(code, (index, first), change),
            None => change.is_shipped_in(index),
        };
        // A release that git has not placed has all that came before, unless it is a rollback.
        let is_placed = first.at <= self.onset
            || self
                .code
                .zip(first.sha.as_ref())
                .is_some_and(|(code, sha)| code.traced.contains(sha));
        let lacks_it = match self.subject {
            _ if !is_placed => first.kind == ActivationKind::Rollback,
            Subject::Code(change) | Subject::Config(_, change) => !has(change),
            Subject::Deploy(it) | Subject::Redeploy(it) | Subject::CalledDeploy(_, it) => {
                first.at < it.at && !first.has_code_of(it)
            }
            Subject::Other(_) | Subject::Rollback(_) => false,
        };
        // A migration that ran before its deploy was in no release to begin with.
        let was_shipped = self.subject.code().is_none_or(|change| change.in_tip);
        let remedy =
            if lacks_it && was_shipped { Remedy::Rollback(release) } else { self.mend(has)?.1 };
        Some(Undoing { at: release.at, remedy })
    }

    /// A revert if there is one among the changes that are live, else a fix.
    fn mend(&self, is_live: impl Fn(&CodeChange) -> bool) -> Option<(&'a CodeChange, Remedy<'a>)> {
        let change = self.subject.commit()?;
        let has_no_lines =
            self.code.is_some_and(|code| matches!(code.source, CodeSource::Payloads { .. }));
        let mends =
            self.changes.iter().filter(|it| !it.in_tip && is_live(it)).filter_map(|later| {
                let by_lines =
                    later.mends.iter().find(|it| it.change == change.sha).map(|it| it.is_revert);
                let by_title =
                    (has_no_lines || by_lines.is_some()) && later.is_titled_as_revert_of(change);
                Some((later, by_title || by_lines?))
            });
        let (later, is_revert) = mends.max_by_key(|&(_, is_revert)| is_revert)?;
        Some((later, if is_revert { Remedy::Revert(later) } else { Remedy::Fix(later) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flags_titles_say_which_way_it_went() {
        for (earlier, later, expected) in [
            ("cart on", "cart off", (true, false)),
            ("cart: false -> true", "cart: true -> false", (true, false)),
            ("Enable cart", "Disable cart", (true, false)),
            ("pool to 2", "pool back to 20", (true, false)),
            ("cart-backend on for 10%", "cart-backend on for 100%", (false, true)),
            ("cart on for 100%", "cart on for 5%", (false, false)),
            ("Toggle cart", "Toggle cart", (false, false)),
        ] {
            assert_eq!(
                (reverses(later, earlier), goes_further(later, earlier)),
                expected,
                "{later}"
            );
        }
    }
}
