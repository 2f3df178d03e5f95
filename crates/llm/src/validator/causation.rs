//! Softens absolute causation. The evidence is correlation, and the engineer names the cause.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

/// Applied in this order, so that a phrase is judged once its adverb is gone.
const REWORDINGS: [(&str, &str); 16] = [
    (
        r"(?:(?:almost |most )?(?:definitely|certainly)|definitively|undoubtedly|unquestionably|clearly|obviously|conclusively|surely|(?:without|beyond) (?:a |any )?doubt),? ",
        "",
    ),
    (r",? (?:(?:without|beyond) (?:a |any )?doubt|for (?:sure|certain))\b", ""),
    (r"(?:100% )?(?:certain|proven|confirmed) that\b", "possible that"),
    (r"(?:proves|proved)\b", "suggests"),
    (r"must (be|have)\b", "may $1"),
    (r"the (?:\w+ )?(cause|culprit)((?: of(?: \S+){1,4}?)? (?:is|was))\b", "a possible $1$2"),
    (r"(?:root )?cause:", "possible cause:"),
    (r"(?:is|was|are|were) the (?:\w+ ){0,2}?(cause|culprit|reason)\b", "may be the $1"),
    (r"(?:is|was|are|were) (responsible|to blame|at fault|due to|causing|breaking)\b", "may be $1"),
    (
        r"(?:is|was|are|were|has been|have been) (?:directly )?(caused|broken|triggered|introduced) by\b",
        "may have been $1 by",
    ),
    (r"(caused|triggered) by\b", "possibly $1 by"),
    (r"(?:has |have |had )?(?:directly )?(caused|triggered|led to|resulted in)\b", "may have $1"),
    (
        r"(?:has |have |had )?introduced (the|this) (bug|error|failure|regression)\b",
        "may have introduced $1 $2",
    ),
    (r"(?:broke|(?:has|have) broken)\b", "may have broken"),
    (r"(cause|break|trigger)s (the|this|an?|it)\b", "may $1 $2"),
    (r"(lead|result)s (to|in) (the|this|an?)\b", "may $1 $2 $3"),
];
/// How many of the rewordings apply even to a phrase that is hedged.
const UNCONDITIONAL: usize = 2;
const HEDGES: [&str; 12] = [
    "may", "might", "could", "whether", "if", "not", "never", "likely", "probably", "possibly",
    "possible", "what",
];
const HEDGE_REACH_WORDS: usize = 3;

pub(super) fn soften(text: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); REWORDINGS.len()]> = LazyLock::new(|| {
        REWORDINGS.map(|(from, to)| {
            let boundary = if from.starts_with(',') { "" } else { r"\b" };
            (pattern(&format!("(?i){boundary}{from}")), to)
        })
    });
    RULES.iter().enumerate().fold(text.to_owned(), |text, (index, (phrase, softer))| {
        let reword = |found: &Captures<'_>| {
            let before = &text[..found.get(0).map_or(0, |it| it.start())];
            let is_code = before.matches('`').count() % 2 == 1;
            if is_code || (index >= UNCONDITIONAL && is_hedged(before)) {
                return found[0].to_owned();
            }
            let mut words = String::new();
            found.expand(softer, &mut words);
            if found[0].starts_with(char::is_uppercase)
                && let Some(initial) = words.get_mut(..1)
            {
                initial.make_ascii_uppercase();
            }
            words
        };
        phrase.replace_all(&text, reword).into_owned()
    })
}

fn is_hedged(before: &str) -> bool {
    let words = before.split_whitespace().rev().take(HEDGE_REACH_WORDS);
    let mut clause = words.take_while(|word| !word.ends_with(['.', ',', ';', ':']));
    clause.any(|word| HEDGES.contains(&word.to_lowercase().as_str()))
}
