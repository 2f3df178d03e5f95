//! Proof, in the type, that every string in a value has been scrubbed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Deref;

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::lines::scrub_lines;
use crate::marker::markers;
use crate::text::{MAX_PASSES, scrub, scrub_secrets};

/// The fields that hold prose, and so lose personal data too. An `author` or an `id` must not.
const PROSE_FIELDS: &[&str] =
    &["description", "labels", "message", "route", "summary", "text", "title"];
/// The fields that hold consecutive lines of a file.
const LINE_FIELDS: &[&str] = &["added", "removed"];

type Scrub = fn(&str) -> Cow<'_, str>;

#[derive(Clone, Copy)]
enum Rules {
    Secrets,
    Prose,
}

/// Remembers the strings that each set of rules left alone: keys, paths and SHAs come again and again.
#[derive(Default)]
struct Cleaner([HashSet<String>; 2]);

/// The most characters in any string of a [`Scrubbed`] value, counting the ellipsis.
pub const MAX_TEXT_CHARS: usize = 2_000;

/// A value whose serialized strings hold no secret and no more than [`MAX_TEXT_CHARS`] each.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Scrubbed<T>(T);

impl<T: Serialize + DeserializeOwned> Scrubbed<T> {
    /// Scrubs, then bounds, every string and map key. Keys that become equal share one entry.
    ///
    /// # Errors
    /// If `T` has no JSON form, or refuses one of its strings once that is scrubbed.
    pub fn new(value: T) -> Result<Self, serde_json::Error> {
        let mut json = serde_json::to_value(&value)?;
        if Cleaner::default().value(&mut json, Rules::Secrets) {
            serde_json::from_value(json).map(Self)
        } else {
            Ok(Self(value))
        }
    }
}

impl<T> Scrubbed<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Scrubbed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Each method returns whether anything changed.
impl Cleaner {
    fn value(&mut self, value: &mut Value, rules: Rules) -> bool {
        match value {
            Value::String(text) => self.string(text, rules),
            Value::Array(items) => {
                items.iter_mut().fold(false, |any, it| self.value(it, rules) | any)
            }
            Value::Object(entries) => self.object(entries, rules),
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }

    fn object(&mut self, entries: &mut Map<String, Value>, rules: Rules) -> bool {
        let has_new_key = entries.keys().any(|key| !self.0[rules as usize].contains(key));
        if !has_new_key {
            return entries
                .iter_mut()
                .fold(false, |any, (key, it)| self.field(key, it, rules) | any);
        }
        let mut changed = false;
        for (mut key, mut value) in std::mem::take(entries) {
            changed |= self.field(&key, &mut value, rules) | self.string(&mut key, rules);
            entries.entry(key).or_insert(value);
        }
        changed
    }

    fn field(&mut self, key: &str, value: &mut Value, rules: Rules) -> bool {
        let rules = if PROSE_FIELDS.contains(&key) { Rules::Prose } else { rules };
        (LINE_FIELDS.contains(&key) && clean_lines(value))
            | (key == "labels" && clean_labels(value))
            | self.value(value, rules)
            | (key.ends_with("url") && clean_link(value))
    }

    fn string(&mut self, text: &mut String, rules: Rules) -> bool {
        let clean = &mut self.0[rules as usize];
        if clean.contains(text) {
            return false;
        }
        let changed = match rules {
            Rules::Secrets => clean_string(text, scrub_secrets),
            Rules::Prose => clean_string(text, scrub),
        };
        clean.extend((!changed).then(|| text.clone()));
        changed
    }
}

/// Only a label's name may show that its value is a secret.
fn clean_labels(labels: &mut Value) -> bool {
    let mut changed = false;
    for (name, value) in labels.as_object_mut().into_iter().flatten() {
        let assignment = format!("{name}={}", value.as_str().unwrap_or_default());
        if let Cow::Owned(scrubbed) = scrub_secrets(&assignment)
            && let Some(rest) = scrubbed.strip_prefix(&format!("{name}="))
        {
            (*value, changed) = (rest.into(), true);
        }
    }
    changed
}

/// Encoding hides a secret from the rules, so a link whose query has one loses that query.
fn clean_link(link: &mut Value) -> bool {
    let Some((page, query)) = link.as_str().and_then(|it| it.split_once('?')) else { return false };
    let query = query.replace('+', " ");
    let decoded = percent_decode_str(&query).decode_utf8_lossy();
    let has_secret = decoded.split('&').any(|parameter| scrub(parameter) != parameter);
    if has_secret {
        *link = page.into();
    }
    has_secret
}

/// A secret's name may be on one line and its value on the next.
fn clean_lines(value: &mut Value) -> bool {
    let clean_once = |value: &mut Value| {
        let lines: Vec<_> = value.as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?;
        let scrubbed = scrub_lines(&lines, 0..lines.len());
        (scrubbed != lines).then(|| *value = scrubbed.into())
    };
    (0..MAX_PASSES).map_while(|_| clean_once(value)).count() > 0
}

fn clean_string(text: &mut String, scrub_text: Scrub) -> bool {
    let scrubbed = scrub_text(text);
    *text = match scrubbed {
        _ if scrubbed.chars().nth(MAX_TEXT_CHARS).is_some() => shorten(&scrubbed, scrub_text),
        Cow::Owned(redacted) => redacted,
        Cow::Borrowed(_) => return false,
    };
    true
}

/// Harmless text can look like a secret once cut, so this backs off until it does not.
fn shorten(text: &str, scrub_text: Scrub) -> String {
    let mut dropped = 1;
    loop {
        let kept = MAX_TEXT_CHARS.saturating_sub(dropped);
        let end = text.char_indices().nth(kept).map_or(text.len(), |(at, _)| at);
        let split_marker = markers(text).find(|marker| marker.end > end);
        let end = split_marker.map_or(end, |marker| marker.start.min(end));
        let shortened = format!("{}…", &text[..end]);
        if end == 0 || scrub_text(&shortened) == shortened {
            return shortened;
        }
        dropped *= 2;
    }
}
