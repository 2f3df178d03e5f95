//! Places the changes to the folders that configure the failing service.

use changegraph_domain::Time;
use changegraph_domain::snapshot::{Activation, CodeChange, ConfigFolder, SettingChange};

use crate::placement::{Placed, Standing};
use crate::{Arrival, Baseline, Certainty, Exclusion, Subject};

pub(crate) fn place<'a>(
    folder: &'a ConfigFolder,
    baseline: &Baseline<'_>,
    onset: Time,
) -> Vec<Placed<'a>> {
    let standing = |change: &CodeChange| match applied_by(folder, change, onset) {
        _ if change.landed_at > onset => Standing::Excluded(Exclusion::AfterOnset),
        Some(deploy) => Standing::by_time(Arrival::proven(deploy.at), baseline),
        None if folder.deploys.iter().any(|it| it.at <= onset) => {
            Standing::Excluded(Exclusion::NotApplied)
        }
        None => {
            let arrival =
                Arrival { certainty: Certainty::Landed, ..Arrival::proven(change.landed_at) };
            Standing::by_time(arrival, baseline)
        }
    };
    let mut standings = Vec::from_iter(folder.changes.iter().map(standing));
    for (later, revert) in folder.changes.iter().enumerate() {
        let is_new = |index: usize| matches!(standings[index], Standing::New(_));
        let undone = (0..later).rfind(|&it| is_new(it) && restores(revert, &folder.changes[it]));
        if let Some(earlier) = undone.filter(|_| is_new(later)) {
            standings[earlier] = Standing::Excluded(Exclusion::RevertedBy(revert));
            standings[later] = Standing::Excluded(Exclusion::Reverts(&folder.changes[earlier]));
        }
    }
    let placed = |(change, standing)| Placed { subject: Subject::Config(folder, change), standing };
    folder.changes.iter().zip(standings).map(placed).collect()
}

/// The deploy of its repository since which a change had been live at onset.
pub fn applied_by<'a>(
    folder: &'a ConfigFolder,
    change: &CodeChange,
    onset: Time,
) -> Option<&'a Activation> {
    let live = folder.deploys.iter().rposition(|deploy| deploy.at <= onset)?;
    folder.deploys.get(change.shipped_since(live)?)
}

fn restores(later: &CodeChange, earlier: &CodeChange) -> bool {
    let is_reverse = |(a, b): (&SettingChange, &SettingChange)| {
        (&a.key, &a.before, &a.after) == (&b.key, &b.after, &b.before) && a.before != a.after
    };
    let [later, earlier] = [&later.clues.settings, &earlier.clues.settings];
    later.len() == earlier.len() && later.iter().all(|a| earlier.iter().any(|b| is_reverse((a, b))))
}
