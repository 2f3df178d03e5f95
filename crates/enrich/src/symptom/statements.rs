//! Finds the statement that prints or raises a symptom's text, or that records its metric.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use changegraph_domain::Symptom;
use changegraph_domain::paths::{Reach, reach};
use changegraph_domain::snapshot::{FoundBy, Service};
use changegraph_git::Result;
use changegraph_scrub::scrub;
use regex::Regex;

use super::terms::is_telling;
use crate::facts::{Contents, Quotes};
use crate::pattern;
use crate::words::{is_unspaced, words_of};

const MAX_PHRASES: usize = 200;
/// A text that more statements have leads to none of them.
const MOST_STATEMENTS: usize = 3;
/// Shorter constant text is in a message by chance.
const FEWEST_LETTERS: usize = 12;
/// What Prometheus adds to a metric's own name.
const SERIES_SUFFIXES: [&str; 4] = ["_bucket", "_count", "_sum", "_total"];

static LITERAL: LazyLock<Regex> =
    pattern!(r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`"#);
static VARIABLE_PART: LazyLock<Regex> =
    pattern!(r"%(?:\(\w+\))?[-+#0-9.]*[a-zA-Z@]|[$#%]?\{[^}]*\}+|\$[\w>-]+|\\.");
/// A line that looks for a text, or only talks of it, does not print it.
static DOES_NOT_PRINT: LazyLock<Regex> =
    pattern!(r"(?i)^\s*(?://|#|\*|case\b|when\b)|\.(?:contains|includes|startswith|hasprefix)\(");
static METRIC_NAME: LazyLock<Regex> = pattern!(r"\b[a-z][a-z0-9]*(?:[_.][a-z0-9]+){2,}\b");

pub(super) struct Statement {
    pub(super) path: String,
    pub(super) line: u32,
    pub(super) found_by: FoundBy,
}

struct Sought {
    text: String,
    metrics: BTreeSet<String>,
}

/// The statements that have the most of the text. Failing that, those that name its metric.
pub(super) fn find(
    symptom: Symptom<'_>,
    service: Option<&Service>,
    contents: &Contents,
) -> Result<Vec<Statement>> {
    let sought = Sought::of(symptom);
    let phrases = sought.phrases();
    let Some(search) = AhoCorasick::new(&phrases).ok().filter(|_| !phrases.is_empty()) else {
        return Ok(Vec::new());
    };
    let in_file = |path: &str, quotes: &Quotes| {
        let lines = quotes.lines().filter(|(_, code)| search.is_match(code));
        Vec::from_iter(lines.filter_map(|(line, code)| {
            let metric = || sought.metric_in(code).filter(|_| quotes.is_about_metrics);
            let (letters, found_by) = sought.printed_by(code).or_else(|| Some((0, metric()?)))?;
            Some((letters, Statement { path: path.to_owned(), line, found_by }))
        }))
    };
    let may_run = |path: &str| reach(path, service) != Reach::OtherService;
    let files = Quotes::of_tip(may_run, contents)?;
    let mut found = Vec::from_iter(
        (files.iter().filter(|(_, quotes)| search.is_match(quotes.text())))
            .flat_map(|(path, quotes)| in_file(path, quotes)),
    );
    let most = found.iter().map(|&(letters, _)| letters).max();
    found.retain(|&(letters, _)| Some(letters) == most);
    let is_few = found.len() <= MOST_STATEMENTS;
    Ok(found.into_iter().filter(|_| is_few).map(|(_, statement)| statement).collect())
}

impl Sought {
    fn of(symptom: Symptom<'_>) -> Self {
        let text = Vec::from_iter(symptom.texts().map(scrub)).join("\n");
        // A route's metric is recorded in middleware that every route has, and the route says far more.
        let has_route = !symptom.named_endpoints().is_empty();
        let names = METRIC_NAME.find_iter(&text).filter(|_| !has_route).take(MAX_PHRASES);
        Self { metrics: names.map(|name| own_name(name.as_str()).to_owned()).collect(), text }
    }

    /// A line that has none of these cannot be what is sought.
    fn phrases(&self) -> BTreeSet<String> {
        let words = Vec::from_iter(
            self.text.split([' ', '\n']).map(|it| it.trim_matches(|c: char| !c.is_alphanumeric())),
        );
        let is_plain = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphabetic);
        let pairs = words.windows(2).filter(|pair| {
            pair.iter().all(is_plain) && pair.iter().any(|word| is_telling(&word.to_lowercase()))
        });
        let metric_ends = self.metrics.iter().map(|name| {
            name[name.rmatch_indices(['_', '.']).nth(1).map_or(0, |(at, _)| at + 1)..].to_owned()
        });
        let unspaced = words_of(&self.text).filter(|word| word.starts_with(is_unspaced));
        let phrases = pairs.map(|pair| pair.join(" ")).chain(unspaced.map(str::to_owned));
        metric_ends.chain(phrases.take(MAX_PHRASES)).collect()
    }

    /// How many letters of the text are constant in the strings of a line of code.
    fn printed_by(&self, code: &str) -> Option<(usize, FoundBy)> {
        let pieces = literals(code).filter_map(|literal| {
            let pieces = VARIABLE_PART
                .split(literal)
                .map(str::trim)
                .filter(|it| it.contains(char::is_alphabetic));
            let pieces = Vec::from_iter(pieces);
            let in_order = pieces
                .iter()
                .try_fold(self.text.as_str(), |rest, piece| Some(rest.split_once(piece)?.1));
            in_order.map(|_| pieces)
        });
        let text = Vec::from_iter(pieces.flatten()).join(" … ");
        // A Chinese or Japanese character says as much as two letters, or more.
        let letters = text.matches(char::is_alphabetic).chain(text.matches(is_unspaced)).count();
        let telling = words_of(&text).filter(|word| is_telling(&word.to_lowercase())).count();
        let is_prose = text.contains(|c| c == ' ' || is_unspaced(c));
        let is_enough = letters >= FEWEST_LETTERS && telling >= 2 && is_prose;
        (is_enough && !DOES_NOT_PRINT.is_match(code))
            .then_some((letters, FoundBy::Message { text }))
    }

    /// A client library may put a namespace before the name that the code gives.
    fn metric_in(&self, code: &str) -> Option<FoundBy> {
        let mut declared = literals(code).map(own_name).filter(|it| it.contains(['_', '.']));
        let is_called = |name: &&String, own: &str| {
            name.strip_suffix(own)
                .is_some_and(|namespace| namespace.is_empty() || namespace.ends_with(['_', '.']))
        };
        let name =
            declared.find_map(|own| self.metrics.iter().find(|name| is_called(name, own)))?;
        Some(FoundBy::Metric { name: name.clone() })
    }
}

fn literals(code: &str) -> impl Iterator<Item = &str> {
    LITERAL
        .captures_iter(code)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
}

fn own_name(series: &str) -> &str {
    SERIES_SUFFIXES.iter().find_map(|suffix| series.strip_suffix(suffix)).unwrap_or(series)
}

#[cfg(test)]
mod tests {
    use changegraph_domain::Failure;

    use super::*;

    fn sought(text: &str) -> Sought {
        Sought::of(Symptom::new(text, &Failure::default()))
    }

    #[test]
    fn a_statement_is_known_by_its_constant_text_in_any_language() {
        let sought = sought("ERROR could not reserve stock for order 8812: sku 'a-1' is sold out");
        for code in [
            r#"log.Errorf("could not reserve stock for order %d: %v", id, err)"#,
            "logger.error(`could not reserve stock for order ${order.id}: ${err}`);",
            r#"raise Stock(f"could not reserve stock for order {order.id}: sku {sku!r} is sold out")"#,
            r#"logger.warn "could not reserve stock for order #{id}""#,
            r#"log.error("could not reserve stock for order " + id, e);"#,
        ] {
            assert!(sought.printed_by(code).is_some(), "{code}");
        }
        for code in [
            r#"log.Errorf("could not reserve stock for cart %d", id)"#,
            r#"if (message.includes("could not reserve stock")) {"#,
            r#"// "could not reserve stock for order""#,
            r#"errors.New("could not")"#,
        ] {
            assert!(sought.printed_by(code).is_none(), "{code}");
        }
    }

    #[test]
    fn a_statement_is_found_in_a_script_with_no_spaces() {
        let (sought, code) =
            (sought("ERROR 订单库存不足: 12"), r#"log.error("订单库存不足: %s", id)"#);
        assert!(sought.phrases().iter().any(|phrase| code.contains(phrase)));
        assert!(sought.printed_by(code).is_some());
    }

    #[test]
    fn a_metric_is_known_without_its_namespace_and_its_series() {
        let sought = sought("rate(shop_refunds_rejected_total[5m]) > 0");
        assert!(sought.metric_in(r#"Counter("refunds_rejected", "Refunds")"#).is_some());
        assert!(sought.metric_in(r#"Name: "shop_refunds_rejected_total","#).is_some());
        assert!(sought.metric_in(r#"Counter("funds_rejected_total")"#).is_none());
    }
}
