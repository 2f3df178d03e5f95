//! The scalars of a payload, each in every spelling that senders use.
//!
//! What identifies or orders something ([`Key`], [`Timestamp`]) is refused when it is unusable.
//! What merely describes ([`Text`], [`Loose`]) is then taken as absent.

use std::str::FromStr;

use changegraph_domain::{Environment, Time};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::MalformedPayload;

/// Well under the size of a Postgres index entry, even with several in one key.
const MAX_KEY_BYTES: usize = 500;

/// As seconds this is the year 5138, and as milliseconds 1973.
const LEAST_MILLISECONDS: f64 = 1e11;

/// An ID or a name that becomes a database key, sent as a string or a number.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Key(pub(crate) String);

impl TryFrom<Value> for Key {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = scalar_text(value).ok_or("expected a number or a string that is not blank")?;
        if text.len() > MAX_KEY_BYTES {
            return Err(format!("longer than {MAX_KEY_BYTES} bytes"));
        }
        Ok(Self(text))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.0
    }
}

/// A string or a number that must parse as `T`.
pub(crate) struct Parsed<T>(pub(crate) T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Key(text) = Key::deserialize(deserializer)?;
        text.parse().map(Self).map_err(|error| D::Error::custom(format!("the value {error}")))
    }
}

/// A string, number or boolean that is absent unless it parses as `T`.
pub(crate) struct Loose<T>(pub(crate) Option<T>);

/// Absent when blank.
pub(crate) type Text = Loose<String>;

impl<T> Default for Loose<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: FromStr> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Going through `Option` makes a missing field count as null.
        let text = match Option::<Value>::deserialize(deserializer)? {
            Some(Value::Bool(flag)) => Some(flag.to_string()),
            other => other.and_then(scalar_text),
        };
        Ok(Self(text.and_then(|text| text.parse().ok())))
    }
}

impl Text {
    pub(crate) fn as_deref(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// For a [`Key`] that senders may leave blank.
    pub(crate) fn key(self, field: &str) -> Result<Option<String>, MalformedPayload> {
        let key = self.0.map(|text| Key::try_from(Value::String(text)).map(String::from));
        key.transpose().map_err(|cause| MalformedPayload::new(field, &cause))
    }

    /// These become links, so a scheme such as `javascript:` must not get through.
    pub(crate) fn web_url(&self) -> Option<String> {
        let url = self.as_deref()?;
        let (scheme, rest) = url.split_once("://")?;
        let is_web = scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http");
        let is_clean = !rest.contains(|c: char| c.is_whitespace() || c.is_control());
        (is_web && is_clean && !rest.is_empty()).then(|| url.to_owned())
    }
}

/// Unix seconds, whole or not, or ISO 8601 with an offset. Cut to the microseconds that Postgres keeps.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Timestamp(pub(crate) Time);

impl TryFrom<Value> for Timestamp {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        time(value, |seconds| seconds * 1e6).map(Self)
    }
}

/// A [`Timestamp`] that may also be in Unix milliseconds.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct MillisTimestamp(pub(crate) Time);

impl TryFrom<Value> for MillisTimestamp {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        time(value, |count| count * if count < LEAST_MILLISECONDS { 1e6 } else { 1e3 }).map(Self)
    }
}

/// A [`Timestamp`] that may lack its offset. Sentry's protocol says that an event's is then UTC.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct UtcTimestamp(pub(crate) Timestamp);

impl TryFrom<Value> for UtcTimestamp {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let naive = value.as_str().and_then(without_offset);
        naive.map_or(value, |it| it.and_utc().to_rfc3339().into()).try_into().map(Self)
    }
}

/// An environment as any source spells it. Sentry's Next.js SDK prefixes Vercel's names through
/// version 10.
pub fn environment(name: impl AsRef<str>) -> Environment {
    let name = Environment::new(name.as_ref());
    name.as_str().strip_prefix("vercel-").map(Environment::new).unwrap_or(name)
}

/// The stages that may stand anywhere in a name. The list is short, as `code-review` and `load-test`
/// may well be services.
const ANYWHERE: [&str; 6] = ["pre-prod", "preprod", "production", "prod", "prd", "staging"];

/// Reads `prod-checkout` as a service and its environment.
pub(crate) fn split_leading_stage(name: &str) -> Option<(&str, Option<Environment>)> {
    ANYWHERE.iter().find_map(|&stage| {
        let service = name.strip_prefix(stage)?.strip_prefix('-').filter(|it| !it.is_empty())?;
        Some((service, Some(environment(stage))))
    })
}

/// The same for `checkout-staging` and `checkout-prod-eu`.
pub(crate) fn split_stage(name: &str) -> (&str, Option<Environment>) {
    const AT_THE_END: [&str; 6] = ["stage", "stg", "development", "dev", "qa", "uat"];
    let is_stage = |rest: &str| {
        let begins_with = |word: &&str| {
            rest.strip_prefix(word).is_some_and(|place| place.is_empty() || place.starts_with('-'))
        };
        AT_THE_END.contains(&rest) || ANYWHERE.iter().any(begins_with)
    };
    let mut halves = name.match_indices('-').map(|(at, _)| (&name[..at], &name[at + 1..]));
    let found = halves.find(|(service, rest)| !service.is_empty() && is_stage(rest));
    found.map_or((name, None), |(service, stage)| (service, Some(environment(stage))))
}

pub(crate) fn first_time<const N: usize>(times: [Option<Timestamp>; N]) -> Option<Time> {
    times.into_iter().flatten().next().map(|time| time.0)
}

pub(crate) fn latest_time<const N: usize>(times: [Option<Timestamp>; N]) -> Option<Time> {
    times.into_iter().flatten().map(|time| time.0).max()
}

/// Reads null as an empty list or object. Use it with `#[serde(default)]`.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn scalar_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn time(value: Value, to_micros: fn(f64) -> f64) -> Result<Time, &'static str> {
    const NOT_A_TIME: &str = "expected a Unix or ISO 8601 time";
    let text = scalar_text(value).ok_or(NOT_A_TIME)?;
    let micros = match text.parse::<f64>() {
        // Rounded, since a float falls just short of many decimal fractions.
        Ok(count) if count.is_finite() => to_micros(count).round() as i64,
        // Taking a local time for UTC would put a deploy hours from its failure.
        _ if without_offset(&text).is_some() => {
            return Err(
                "the time has no UTC offset, so its time zone is unknown. End it with `Z` or one such as `+02:00`",
            );
        }
        _ => text.parse::<DateTime<FixedOffset>>().or(Err(NOT_A_TIME))?.timestamp_micros(),
    };
    Time::from_timestamp_micros(micros)
        .filter(|time| (1970..=9999).contains(&time.year()))
        .ok_or("outside the years 1970 to 9999")
}

fn without_offset(text: &str) -> Option<NaiveDateTime> {
    text.trim().replacen(' ', "T", 1).parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_of_a_time_agree() {
        for value in [
            json!(1_700_000_000.391),
            json!("1700000000.391"),
            json!("2023-11-14T22:13:20.391000999Z"),
            json!("2023-11-15T03:43:20.391+05:30"),
            json!("2023-11-14T14:13:20.391-0800"),
        ] {
            let Timestamp(time) = value.clone().try_into().unwrap();
            assert_eq!(time.timestamp_nanos_opt(), Some(1_700_000_000_391_000_000), "{value}");
        }
    }

    #[test]
    fn only_a_sentry_event_may_leave_out_the_offset() {
        for value in [json!("2023-11-14T22:13:20"), json!("2023-11-14 22:13:20")] {
            assert!(
                Timestamp::try_from(value.clone()).is_err_and(|it| it.contains("no UTC offset"))
            );
            let UtcTimestamp(Timestamp(time)) = value.try_into().unwrap();
            assert_eq!(time.timestamp(), 1_700_000_000);
        }
    }

    #[test]
    fn impossible_times_are_refused() {
        for value in [json!(-1), json!(1e300), json!("NaN"), json!("1969-12-31T23:59:59Z")] {
            assert!(Timestamp::try_from(value.clone()).is_err(), "{value}");
        }
        assert!(Timestamp::try_from(json!(253_402_300_799_u64)).is_ok());
        assert!(Timestamp::try_from(json!(253_402_300_800_u64)).is_err());
    }

    #[test]
    fn only_web_urls_are_kept() {
        let kept = |url: &str| Loose(Some(url.to_owned())).web_url().is_some();
        assert!(kept("https://example.com/a?b=c") && kept("HTTP://example.com"));
        for url in ["javascript://%0aalert(1)", "file:///a", "example.com", "https://a b"] {
            assert!(!kept(url), "{url}");
        }
    }
}
