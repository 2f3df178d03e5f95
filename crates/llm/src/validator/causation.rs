//! Softens absolute causation. The evidence is correlation, and the engineer names the cause.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;
use super::vocabulary::is_in;

/// Words of certainty, which go even from a phrase that is hedged. Each is a pattern and what takes
/// its place.
const CERTAINTIES: &[(&str, &str)] = &[
    (r"\b(?:there is |there's )?no (?:doubt|question) that\b", "it is possible that"),
    (r"\b(?:is|are) guaranteed to\b", "may"),
    (r"\b100% (certain|sure|responsible|the|caused)\b", "$1"),
    (r",? (?:with|at) (?:100%|absolute|complete|total) (?:certainty|confidence)\b", ""),
    (r"\bSURELY,? ", ""),
    (r",? (?:SURELY|for sure|for certain)([.!;]|$)", "$1"),
];
const SURELY: &str = "(?:(?:almost |most )?(?:definitely|certainly)|definitively|absolutely\
    |undoubtedly|undeniably|unquestionably|indisputably|provably|clearly|obviously|conclusively\
    |surely|(?:without|beyond) (?:a |any |all )?(?:doubt|question))";

/// Applied in this order, after [`CERTAINTIES`], to a phrase that is not hedged.
const CAUSES: &[(&str, &str)] = &[
    (r"\bI(?: am|'m) (?:certain|sure)(?: that)?\b", "it is possible that"),
    (r"\b(?:certain|proven|confirmed) that\b", "possible that"),
    (r"\b(?:proves|proved)\b", "suggests"),
    (r"\bmust (be|have)\b", "may $1"),
    (r"\bwill (fix|resolve|stop)\b", "may $1"),
    (
        r"\bthe (?:\w+ ){0,2}?(cause|culprit)((?: of(?: \S+){1,4}?)? (?:is|was))\b",
        "a possible $1$2",
    ),
    (r"\b(?:confirmed |proven )?(?:root )?(cause|culprit):", "possible $1:"),
    (
        r"\b(?:is|was|are|were) (?:(?:confirmed|proven|known) (?:as|to be) )?the (?:\w+ ){0,2}?(cause|culprit|reason|source of|origin of)\b",
        "may be the $1",
    ),
    (r"\b(?:is|was|are|were) (an?|the) (?:direct )?(result|consequence) of\b", "may be $1 $2 of"),
    (
        r"\b(?:is|was|are|were) (?:solely |directly )?(responsible|to blame|at fault|due to|causing|breaking|what|why)\b",
        "may be $1",
    ),
    (
        r"\b(?:is|was|are|were|has been|have been) (?:directly )?(caused|broken|triggered|introduced) by\b",
        "may have been $1 by",
    ),
    (r"\b(caused|triggered) by\b", "possibly $1 by"),
    (r"\b(?:has |have |had )?(?:directly )?(caused|triggered|led to|resulted in)\b", "may have $1"),
    (
        r"\b(?:has |have |had )?introduced (the|this|an?) (bug|crash|error|failure|regression)\b",
        "may have introduced $1 $2",
    ),
    (r"\b(?:broke|(?:has|have) broken)\b", "may have broken"),
    (r"\b(cause|break|trigger)s (the|this|an?|it|errors|crashes|failures)\b", "may $1 $2"),
    (r"\b(lead|result)s (to|in) (the|this|an?)\b", "may $1 $2 $3"),
    (r"\bstems from\b", "may stem from"),
    (
        r"\b(fails|failed|crashes|crashed|happens|happened|occurs|occurred) because\b",
        "$1, perhaps because",
    ),
];
const HEDGES: &str = "appears can cannot could if likely may might never not perhaps possible \
    possibly probably seems should unlikely what whether would";
const HEDGE_REACH_WORDS: usize = 3;
/// After one of these, "triggered" says what happened to an alert.
const PASSIVES: &str = "be been is was were";

pub(super) fn soften(text: &str) -> String {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        let rule = |(phrase, softer): &(&str, &'static str), spares_hedged| Rule {
            phrase: pattern(&format!("(?i){}", phrase.replace("SURELY", SURELY))),
            softer,
            spares_hedged,
        };
        let certainties = CERTAINTIES.iter().map(|it| rule(it, false));
        certainties.chain(CAUSES.iter().map(|it| rule(it, true))).collect()
    });
    RULES.iter().fold(text.to_owned(), |text, rule| rule.apply(&text))
}

struct Rule {
    phrase: Regex,
    softer: &'static str,
    spares_hedged: bool,
}

impl Rule {
    fn apply(&self, text: &str) -> String {
        let reword = |found: &Captures<'_>| {
            let before = &text[..found.get_match().start()];
            let is_code = before.matches('`').count() % 2 == 1;
            let last_word = before.split_whitespace().next_back().unwrap_or_default();
            let is_passive = self.softer.starts_with("may") && is_in(PASSIVES, last_word);
            if is_code || (self.spares_hedged && (is_hedged(before) || is_passive)) {
                return found[0].to_owned();
            }
            let mut words = String::new();
            found.expand(self.softer, &mut words);
            if found[0].starts_with(char::is_uppercase)
                && let Some(initial) = words.get_mut(..1)
            {
                initial.make_ascii_uppercase();
            }
            words
        };
        self.phrase.replace_all(text, reword).into_owned()
    }
}

fn is_hedged(before: &str) -> bool {
    let words = before.split_whitespace().rev().take(HEDGE_REACH_WORDS);
    words.take_while(|word| !word.ends_with(['.', ',', ';', ':'])).any(|word| is_in(HEDGES, word))
}
