//! The symptom describes an outside cause, and a change is about that very thing.

use changegraph_domain::OutsideCause;
use changegraph_domain::snapshot::Mention;

use super::{Clue, Strength};
use crate::{Subject, tuning};

pub(crate) fn clue(cause: OutsideCause, subject: Subject<'_>) -> Option<Clue> {
    let explanation = match subject {
        Subject::Code(change) => {
            let Mention { word, path } = change.clues.topic.as_ref()?;
            format!("Its change to {path} is about \"{word}\", which bears on such a failure.")
        }
        Subject::Config(_, change) => change.clues.settings.iter().find_map(|setting| {
            let word = cause.topic_in(&setting.key).or(cause.topic_in(&setting.path))?;
            Some(format!(
                "It {setting}, in {}. That is about \"{word}\", which bears on such a failure.",
                setting.path
            ))
        })?,
        Subject::Other(change) => {
            let word = cause.topic_in(&change.title).or(cause.topic_in(&change.id))?;
            format!("It is about \"{word}\", which bears on such a failure.")
        }
        _ => return None,
    };
    Some(Clue { strength: Strength::Near, explanation, points: tuning::CLUE_TOPIC })
}
