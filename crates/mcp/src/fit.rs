//! Cuts an answer down to a size that leaves a model room to think, and says what was cut.
//!
//! Every key stays. Lists lose their ends, which is where reports and packages have what matters least.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

/// Of an answer's JSON: about 10,000 tokens.
pub(crate) const BUDGET_BYTES: usize = 32_000;

#[derive(Clone, Copy)]
struct Limits {
    /// Items in a list that is directly under a top-level key.
    outer: usize,
    /// Items in any other list. Never under three, so that a score keeps all its penalties.
    inner: usize,
    text_bytes: usize,
}

/// Tried in turn. Detail goes before the ten best candidates do.
const STEPS: [Limits; 12] = [
    Limits { outer: 200, inner: 50, text_bytes: 2_000 },
    Limits { outer: 100, inner: 30, text_bytes: 2_000 },
    Limits { outer: 50, inner: 20, text_bytes: 1_000 },
    Limits { outer: 35, inner: 20, text_bytes: 1_000 },
    Limits { outer: 25, inner: 20, text_bytes: 1_000 },
    Limits { outer: 15, inner: 15, text_bytes: 1_000 },
    Limits { outer: 10, inner: 12, text_bytes: 600 },
    Limits { outer: 10, inner: 6, text_bytes: 400 },
    Limits { outer: 5, inner: 6, text_bytes: 400 },
    Limits { outer: 3, inner: 5, text_bytes: 300 },
    Limits { outer: 2, inner: 3, text_bytes: 200 },
    Limits { outer: 1, inner: 3, text_bytes: 100 },
];

#[derive(Default, Serialize)]
struct Cuts {
    /// By path, such as `candidates[].commits`.
    omitted_items: BTreeMap<String, usize>,
    shortened_texts: usize,
}

/// `answer` is an object. If it must be cut it gains the key `cut`, with `rest`: where the rest is.
pub(crate) fn fit(answer: Value, rest: &str) -> Value {
    let mut fitted = answer.clone();
    for limits in STEPS {
        if size(&fitted) <= BUDGET_BYTES {
            break;
        }
        let mut cuts = Cuts::default();
        fitted = answer.clone();
        cuts.apply(&mut fitted, "", limits);
        // A package has its own count of what that list lacks, which must stay true.
        if let Some(before) = fitted["why_not_omitted"].as_u64() {
            let now = cuts.omitted_items.get("why_not_others").copied().unwrap_or_default();
            fitted["why_not_omitted"] = (before + now as u64).into();
        }
        fitted["cut"] = json!(cuts);
        fitted["cut"]["rest"] = rest.into();
    }
    fitted
}

pub(crate) fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Returns whether it was too long.
pub(crate) fn shorten(text: &mut String, bytes: usize) -> bool {
    let is_long = text.len() > bytes;
    if is_long {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
    is_long
}

impl Cuts {
    fn apply(&mut self, value: &mut Value, path: &str, limits: Limits) {
        match value {
            Value::String(text) => {
                self.shortened_texts += usize::from(shorten(text, limits.text_bytes));
            }
            Value::Array(items) => {
                let limit = if path.contains(['.', '[']) { limits.inner } else { limits.outer };
                if items.len() > limit {
                    *self.omitted_items.entry(path.to_owned()).or_default() += items.len() - limit;
                    items.truncate(limit);
                }
                let path = format!("{path}[]");
                items.iter_mut().for_each(|item| self.apply(item, &path, limits));
            }
            Value::Object(entries) => {
                let dot = if path.is_empty() { "" } else { "." };
                for (key, entry) in entries {
                    self.apply(entry, &format!("{path}{dot}{key}"), limits);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_is_left_alone() {
        let answer = json!({ "candidates": vec![1; 1000] });
        assert_eq!(fit(answer.clone(), ""), answer);
    }

    #[test]
    fn long_texts_in_nested_lists_are_cut_between_characters_and_counted() {
        let candidate = json!({ "evidence": vec!["€".repeat(2000); 40], "penalties": [1, 2, 3] });
        let fitted = fit(json!({ "candidates": vec![candidate; 25], "unknowns": [] }), "elsewhere");

        assert!(size(&fitted) <= BUDGET_BYTES);
        assert_eq!(fitted["candidates"][0]["penalties"], json!([1, 2, 3]));
        assert_eq!(fitted["unknowns"], json!([]));
        let omitted = json!({ "candidates": 15, "candidates[].evidence": 340 });
        assert_eq!(
            fitted["cut"],
            json!({ "omitted_items": omitted, "shortened_texts": 60, "rest": "elsewhere" })
        );
    }
}
