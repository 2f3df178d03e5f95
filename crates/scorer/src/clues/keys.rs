//! The key of a flag, a variable or a setting that changed is in the symptom, or in the failing code.

use changegraph_domain::keys::has_key;
use changegraph_domain::snapshot::{KeyPlace, KeyUse, OtherChange, Snapshot};

use super::{Clue, Strength};
use crate::tuning;

/// The best one, if there is any.
pub(crate) fn of_other_change(snapshot: &Snapshot, change: &OtherChange) -> Option<Clue> {
    let symptom = snapshot.incident.symptom();
    let named = change.keys().find(|key| symptom.texts().any(|text| has_key(text, key)));
    let named = named.map(|key| Clue {
        strength: Strength::Near,
        explanation: format!("The failure itself names its key, \"{key}\"."),
        points: tuning::CLUE_KEY_IN_SYMPTOM,
    });
    let uses = snapshot.code.iter().flat_map(|code| &code.key_uses);
    let used = uses.filter(|it| change.keys().any(|key| key == it.key)).map(in_code);
    named.into_iter().chain(used).max_by_key(|clue| clue.points)
}

pub(super) fn in_code(KeyUse { key, path, line, place }: &KeyUse) -> Clue {
    let (points, place) = match place {
        KeyPlace::CrashingLine => (tuning::CLUE_KEY_ON_LINE, "on the failing line"),
        KeyPlace::FrameFunction => {
            (tuning::OVERLAP_FUNCTION, "in a function that leads to the failure")
        }
        KeyPlace::Flow => (tuning::CLUE_KEY_IN_FLOW, "in code that the failing route runs"),
    };
    let explanation = format!("Its key, \"{key}\", is {place}, at {path}:{line}.");
    Clue { strength: Strength::Near, explanation, points }
}
