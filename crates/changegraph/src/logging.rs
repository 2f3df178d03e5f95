//! Logs go to stderr, and every line is scrubbed on its way there.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::borrow::Cow;
use std::io::{self, Write};

use changegraph_scrub::scrub;
use serde_json::{Map, Value};
use tracing::Level;
use tracing_subscriber::EnvFilter;

use crate::config;

const DEFAULT_FILTER: &str = "warn,changegraph=info,access=info";

#[derive(Clone, Copy, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) fn init(format: Format) {
    let filter = EnvFilter::new(config::log_filter().as_deref().unwrap_or(DEFAULT_FILTER));
    let subscriber = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(false)
        .with_writer(move || ScrubbedStderr(format));
    match format {
        Format::Text => subscriber.init(),
        Format::Json => subscriber.json().flatten_event(true).with_current_span(false).init(),
    }
    if tracing::enabled!(Level::ERROR) {
        log_panics();
    }
}

/// A panic's message can quote a payload, so it is scrubbed like any line.
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| match Backtrace::capture() {
        trace if trace.status() == BacktraceStatus::Captured => tracing::error!("{panic}\n{trace}"),
        _ => tracing::error!("{panic}"),
    }));
}

struct ScrubbedStderr(Format);

impl Write for ScrubbedStderr {
    /// The subscriber writes each event in one call, so no secret straddles two.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = match self.0 {
            Format::Text => scrub(&text),
            Format::Json => flat_and_scrubbed(&text).map_or_else(|| scrub(&text), Cow::Owned),
        };
        // The subscriber would report a failure to stderr, and panic: a full disk costs only the line.
        let _ = io::stderr().write_all(line.as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lifts the spans' fields up beside the event's own. Each value is scrubbed by itself, since an
/// escape could hide a secret from the rules, and a mask could swallow a quote.
fn flat_and_scrubbed(line: &str) -> Option<String> {
    let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
    let spans: Vec<Map<String, Value>> =
        fields.remove("spans").and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default();
    for (key, value) in spans.into_iter().rev().flatten().filter(|(key, _)| key != "name") {
        fields.entry(key).or_insert(value);
    }
    for value in fields.values_mut() {
        if let Some(Cow::Owned(scrubbed)) = value.as_str().map(scrub) {
            *value = scrubbed.into();
        }
    }
    Some(format!("{}\n", Value::Object(fields)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_stays_json_when_its_secrets_are_masked() {
        let event = json!({
            "message": "got {\"password\": \"hunter2-7Qx\"}\nfrom postgres://app:s3cret@db/app",
            "status": 503,
            "spans": [{ "name": "request", "request_id": "r-1" }],
        });

        let line = flat_and_scrubbed(&event.to_string()).unwrap();

        assert!(!line.contains("hunter2") && !line.contains("s3cret"), "{line}");
        let fields: Value = serde_json::from_str(&line).unwrap();
        assert_eq!((&fields["request_id"], &fields["status"]), (&json!("r-1"), &json!(503)));
        assert_eq!(line.lines().count(), 1);
    }
}
