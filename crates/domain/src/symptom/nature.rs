//! What sort of failure a symptom describes, read from one table of phrases.

use super::Symptom;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// Slow answers, or a pool, a queue or the processor running out.
    Slowness,
    Memory,
    Disk,
    /// A variable or a setting is not there.
    MissingSetting,
    /// Instances do not come up, or do not stay up.
    CrashLoop,
    /// Connections, handles or a queue's room running out.
    Exhaustion,
    /// A connection to something else cannot be made.
    Unreachable,
}

/// As [`Symptom::says_any`] takes them.
const PHRASES: &[(Nature, &[&str])] = &[
    (
        Nature::Slowness,
        &[
            "latency",
            "slow",
            "duration",
            "response time",
            "responsetime",
            "p95",
            "p99",
            "apdex",
            "timeout",
            "timed out",
            "times out",
            "timing out",
            "deadline",
            " hang",
            "saturat",
            "exhausted",
            "too many connections",
            "backlog",
            "cpu",
            "queries",
        ],
    ),
    (Nature::Memory, &["memory", " oom", "oomkill", "heap", " leak"]),
    (Nature::Disk, &["disk", "no space left", "enospc", "filesystem", "log volume"]),
    (
        Nature::MissingSetting,
        &[
            "not set",
            "not defined",
            "not found",
            "undefined",
            "must be",
            "required",
            "missing",
            "invalid",
            "keyerror",
            "placeholder",
            "environment",
        ],
    ),
    (
        Nature::CrashLoop,
        &[
            "crashloop",
            "crash loop",
            "restart",
            "notready",
            "not ready",
            "probe",
            "replicasmismatch",
            "rolloutstuck",
        ],
    ),
    (
        Nature::Unreachable,
        &[
            "econnrefused",
            "connection refused",
            "etimedout",
            "dial tcp",
            "connect timeout",
            "failed to connect",
            "no route to host",
        ],
    ),
    (
        Nature::Exhaustion,
        &[
            "too many connections",
            "too many clients",
            "connection slots",
            "pool&exhaust",
            "queuepool limit",
            "too many open files",
            "emfile",
            "file descriptors",
            "goroutine|thread|connection|handle|queue&grow|climb",
            "queue&is full",
        ],
    ),
];

impl Symptom<'_> {
    pub fn is(self, nature: Nature) -> bool {
        PHRASES.iter().any(|&(of, phrases)| of == nature && self.says_any(phrases))
    }

    /// Whether something ran out, which takes hours to show.
    pub fn is_slow_burn(self) -> bool {
        [Nature::Memory, Nature::Disk, Nature::Exhaustion].into_iter().any(|it| self.is(it))
    }

    /// Phrases are in lower case, and one that begins with a space must begin a word. `a|b&c` is `a`
    /// or `b`, and soon after that `c`.
    pub(super) fn says_any(self, phrases: &[&str]) -> bool {
        let kinds = self.exceptions.iter().filter_map(|exception| exception.kind.as_deref());
        let query = self.labels.get("query").map(String::as_str);
        self.texts().chain(kinds).chain(query).chain([self.title]).any(|text| {
            let text = format!(" {}", text.to_lowercase());
            phrases.iter().any(|phrase| has_phrase(&text, text.len(), phrase))
        })
    }
}

/// Whether `phrase` begins in the first `reach` bytes of `text`.
fn has_phrase(text: &str, reach: usize, phrase: &str) -> bool {
    /// About six words.
    const SOON: usize = 40;
    let (first, rest) = phrase.split_once('&').map_or((phrase, None), |(a, b)| (a, Some(b)));
    first.split('|').any(|words| {
        let near = &text[..text.floor_char_boundary(reach + words.len())];
        near.match_indices(words).any(|(at, _)| {
            rest.is_none_or(|rest| has_phrase(&text[at + words.len()..], SOON, rest))
        })
    })
}
