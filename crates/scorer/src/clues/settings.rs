//! A setting that a change altered is in the symptom, in the failing code, or fits the failure's nature.

use changegraph_domain::Nature;
use changegraph_domain::keys::{has_key, has_word, is_compound};
use changegraph_domain::snapshot::{CodeChange, SettingChange, Snapshot};
use changegraph_hazards::is_lowered;

use super::{Clue, Signal, Strength, keys};
use crate::{Points, tuning};

/// The settings of which too little causes each nature of failure, as [`has_word`] takes them.
const LIMITS: &[(Nature, &[&str])] = &[
    (Nature::Memory, &["memory", "heap", "xmx", "maxoldspace", "memlimit"]),
    (Nature::CrashLoop, &["memory", "heap", "xmx", "probe"]),
    (Nature::Disk, &["storage", "disk", "volumesize"]),
    (Nature::Exhaustion, &["pool", "connections", "maxconn", "workers", "concurrency"]),
    (
        Nature::Slowness,
        &[
            "cpu",
            "replica",
            "timeout",
            "pool",
            "connections",
            "workers",
            "concurrency",
            "threads",
            "cache",
        ],
    ),
];
/// The settings that decide whether a connection can be made.
const NETWORK: [&str; 7] =
    ["cidr", "egress", "firewall", "securitygroup", "networkpolicy", "subnet", "allowlist"];
/// A shorter value, such as `true` or `info`, is in many messages.
const SHORTEST_TELLING_VALUE: usize = 8;

pub(super) struct Fitting {
    limits: Vec<&'static str>,
    misses_setting: bool,
}

impl Fitting {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let symptom = snapshot.incident.symptom();
        let fitting = LIMITS.iter().filter(|&&(nature, _)| symptom.is(nature));
        Self {
            limits: fitting.flat_map(|(_, words)| *words).copied().collect(),
            misses_setting: symptom.is(Nature::CrashLoop)
                || (symptom.is(Nature::MissingSetting) && symptom.frames().next().is_none()),
        }
    }

    fn clue(&self, setting: &SettingChange) -> Option<Clue> {
        let before = setting.before.as_ref();
        let is_limit = |word: &&str| {
            has_word(&setting.key, word) || before.is_some_and(|it| has_word(it, word))
        };
        let lowered =
            before.zip(setting.after.as_ref()).and_then(|(old, new)| is_lowered(old, new));
        let is_new_limit = before.is_none() && has_word(&setting.key, "limit");
        let is_variable =
            setting.name().contains('_') && !setting.name().contains(char::is_lowercase);
        let (strength, points, why) = match lowered.or(is_new_limit.then_some(true)) {
            _ if self.misses_setting && is_variable && setting.after.is_none() => (
                Strength::Near,
                tuning::CLUE_KEY_IN_FLOW,
                "A service may not run without a variable",
            ),
            _ if !self.limits.iter().any(is_limit) => return None,
            Some(true) => (
                Strength::Near,
                tuning::CLUE_LOWERED_LIMIT,
                "Too little of that causes such a failure",
            ),
            Some(false) => return None,
            None => (Strength::Guess, tuning::CLUE_EDIT_SORT, "That can cause such a failure"),
        };
        Some(told(setting, strength, points, why))
    }
}

impl Signal for Fitting {
    fn clues(&self, change: &CodeChange) -> Vec<Clue> {
        Vec::from_iter(best(change.clues.settings.iter().filter_map(|setting| self.clue(setting))))
    }
}

/// The best one, for a change of which only the settings are known.
pub(crate) fn of_config(snapshot: &Snapshot, change: &CodeChange) -> Option<Clue> {
    let (symptom, fitting) = (snapshot.incident.symptom(), Fitting::new(snapshot));
    let is_unreachable = symptom.is(Nature::Unreachable);
    let clues = change.clues.settings.iter().flat_map(|setting| {
        let name = setting.name();
        let is_named = is_compound(name) && symptom.texts().any(|text| has_key(text, name));
        let named = is_named.then(|| {
            told(
                setting,
                Strength::Defines,
                tuning::CLUE_DEFINITION,
                "The failure names that setting",
            )
        });
        let host = setting
            .after
            .as_deref()
            .map(|it| it.split("://").last().unwrap_or(it).split(['/', ':']).next().unwrap_or(it));
        let value = host.filter(|it| it.len() >= SHORTEST_TELLING_VALUE && is_compound(it));
        let by_value = (value.filter(|value| symptom.texts().any(|text| text.contains(value))))
            .map(|_| {
                told(
                    setting,
                    Strength::Near,
                    tuning::CLUE_KEY_IN_SYMPTOM,
                    "The failure names the new value",
                )
            });
        let uses = snapshot.code.iter().flat_map(|code| &code.key_uses);
        let used = uses.filter(move |it| it.key == name).map(keys::in_code).map(|clue| {
            told(setting, clue.strength, clue.points, clue.explanation.trim_end_matches('.'))
        });
        let blocks = is_unreachable
            && setting.before.is_some()
            && NETWORK.iter().any(|it| has_word(&setting.key, it));
        let blocks = blocks.then(|| {
            told(
                setting,
                Strength::Near,
                tuning::CLUE_LOWERED_LIMIT,
                "That can keep a connection from being made",
            )
        });
        [named, by_value, blocks, fitting.clue(setting)].into_iter().flatten().chain(used)
    });
    best(clues)
}

fn told(setting: &SettingChange, strength: Strength, points: Points, why: &str) -> Clue {
    Clue { strength, points, explanation: format!("It {setting}, in {}. {why}.", setting.path) }
}

fn best(clues: impl Iterator<Item = Clue>) -> Option<Clue> {
    clues.min_by_key(|clue| std::cmp::Reverse(clue.points))
}
