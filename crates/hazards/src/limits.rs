//! Limits and timeouts that a change lowers.

use changegraph_domain::Environment;
use changegraph_domain::keys::has_word;

use crate::outline::Value;
use crate::pattern::{line_at, regex};
use crate::quantity::{Quantities, lowering};
use crate::settings::{Edit, edits_between, edits_of};
use crate::settings_files::is_code;
use crate::{Change, EditedSymbol, Hazard, HazardKind};

/// As [`has_word`] takes them.
const LIMITS: &[&str] = &[
    "bodysize",
    "capacity",
    "concurrency",
    "connections",
    "cpu",
    "deadline",
    "desiredcount",
    "disksize",
    "graceperiod",
    "heap",
    "limit",
    "max",
    "memory",
    "mininstances",
    "minsize",
    "pool",
    "quota",
    "replica",
    "storage",
    "threads",
    "timeout",
    "volumesize",
    "workers",
];
/// These make a name that of something else, as in `POOL_PORT` and `maxWidth`.
const OTHER_THINGS: [&str; 7] =
    ["port", "version", "width", "height", "index", "utilization", "unavailable"];
/// A value under one of these keys is named by the key above it.
const PLAIN_KEYS: [&str; 8] =
    ["default", "value", "size", "count", "read", "write", "connect", "idle"];
/// Parts of the names that are limits inside a function too. There, `max` and `limit` mostly are not.
const CODE_WORDS: [&str; 8] = [
    "timeout",
    "Timeout",
    "pool_size",
    "PoolSize",
    "poolSize",
    "max_conn",
    "maxConn",
    "MaxOpenConns",
];

pub(crate) fn hazards(change: &dyn Change, settings: &[Edit]) -> Vec<Hazard> {
    let mut hazards = Vec::from_iter(settings.iter().filter_map(lowered));
    for EditedSymbol { path, line, is_constant, before, after } in
        change.edited_symbols(&CODE_WORDS)
    {
        let constants = if is_constant { edits_between(path, &before, &after) } else { Vec::new() };
        let passed = edits_of(path, [&before, &after].map(|code| arguments(code)));
        let hazards_of = |edits: &[Edit]| {
            let found = edits.iter().filter_map(lowered);
            Vec::from_iter(found.map(|it| Hazard { line: it.line + line - 1, ..it }))
        };
        hazards.extend(hazards_of(&constants));
        let mut others = hazards_of(&passed);
        others.retain(|new| {
            hazards.iter().all(|it| (&it.file_path, it.line) != (&new.file_path, new.line))
        });
        hazards.extend(others);
    }
    // A constant in a file of settings is found both ways.
    hazards.sort();
    hazards.dedup();
    hazards
}

/// The numbers that code passes by name, as in `get(url, timeout=30)` and `.timeout(Duration.ofSeconds(30))`.
fn arguments(code: &str) -> Vec<(String, Value)> {
    if !CODE_WORDS.iter().any(|word| code.contains(word)) {
        return Vec::new();
    }
    let argument =
        regex!(r#"(\w+)["']? *(?:=>?|:=?|\() *((?:ctx, *|[\w.:]+\()?\d[\w.]*(?: *\* *[\w.]+)*)"#);
    let found = argument.captures_iter(code).filter_map(|found| {
        let (name, value) = (&found[1], found.get(2)?);
        let value = Value { text: value.as_str().to_owned(), line: line_at(code, value.start()) };
        CODE_WORDS.iter().any(|word| name.contains(word)).then(|| (name.to_owned(), value))
    });
    found.collect()
}

fn lowered(edit: &Edit) -> Option<Hazard> {
    let (before, after) = (edit.before.as_ref()?, edit.after.as_ref()?);
    let Quantities { lead, from, to } = lowering(&before.text, &after.text)?;
    let flag = regex!(r#"(?:(-Xmx)|--([\w-]+)[="', ]+)$"#).captures(lead);
    let is_flag = flag.is_some_and(|it| it.get(2).is_none_or(|name| is_limit(name.as_str())));
    (is_flag || is_limit(&edit.key)).then_some(())?;
    // Beside a bare number, `5m` is a part of a core, or else minutes or megabytes.
    let is_unit_unclear = [from, to].iter().filter(|it| it.ends_with('m')).count() == 1
        && [from, to].iter().any(|it| it.parse::<f64>().is_ok())
        && !has_word(&edit.key, "cpu");
    let section = Environment::new(edit.key.split('.').next().unwrap_or_default());
    if is_unit_unclear || section.is_known_non_production() && edit.key.contains('.') {
        return None;
    }
    let is_program = is_code(&edit.path) || edit.path.ends_with(".kt") || after.text.ends_with(';');
    let name = if is_program { edit.name() } else { &edit.key };
    let plain = |quantity: &str| quantity.replace('*', "x");
    let reason = match edit.shown(&plain(from)).zip(edit.shown(&plain(to))) {
        Some((from, to)) => format!("Lowers {name} from {from} to {to}."),
        None => format!("Lowers {name}."),
    };
    Some(Hazard::new(HazardKind::LoweredLimit, &edit.path, after.line, reason))
}

fn is_limit(key: &str) -> bool {
    let mut names = key.rsplit('.');
    let (own, above) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let has_any = |name: &str, words: &[&str]| words.iter().any(|word| has_word(name, word));
    let is_named_above = PLAIN_KEYS.contains(&own) || ["limits", "timeouts"].contains(&above);
    (has_any(own, LIMITS) || (is_named_above && has_any(above, LIMITS)))
        && !has_any(own, &OTHER_THINGS)
}
