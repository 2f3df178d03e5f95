//! The exceptions in Monolog's JSON, which are objects and not text.

use serde_json::Value;

use super::json::line_of;

/// The exception at any depth of a record, as a trace. Log shippers put records in envelopes.
pub(super) fn text(record: &Value) -> Option<String> {
    let (reported, logged) = find(record, "")?;
    let chain = std::iter::successors(Some(reported), |it| field(it, "previous"));
    Some(Vec::from_iter(chain.map_while(|it| one(it, logged))).join("\nCaused by: "))
}

/// An exception, with the message of the nearest object around it.
fn find<'v>(value: &'v Value, logged: &'v str) -> Option<(&'v Value, &'v str)> {
    // A processor's note of where the logger was called has a file too, with a line of its own.
    let is_exception = |file: &str| {
        file.contains(".php:") || (file.ends_with(".php") && field(value, "trace").is_some())
    };
    if text_of(value, "file").is_some_and(is_exception) {
        return Some((value, logged));
    }
    let logged = text_of(value, "message").unwrap_or(logged);
    value.as_object()?.values().find_map(|inner| find(inner, logged))
}

fn one(exception: &Value, logged: &str) -> Option<String> {
    let class = text_of(exception, "class").or(text_of(exception, "exception")).unwrap_or("Error");
    let message = text_of(exception, "message").unwrap_or(logged);
    let line = field(exception, "line").map(|line| format!(":{line}")).unwrap_or_default();
    let thrown_at = format!("{}{line}", text_of(exception, "file")?);
    // The trace begins at the caller. It is a list of places, or the text that PHP itself prints.
    let listed = field(exception, "trace").and_then(Value::as_array).into_iter().flatten();
    let listed = listed.filter_map(line_of).map(|place| place.split(" in ").take(1).collect());
    let printed = text_of(exception, "trace").unwrap_or_default().lines().filter_map(|line| {
        let (place, _) = line.split_once(' ')?.1.split_once("): ")?;
        let (path, number) = place.rsplit_once('(')?;
        Some(format!("{path}:{number}"))
    });
    let places = [thrown_at].into_iter().chain(listed).chain(printed);
    let frames = String::from_iter(places.map(|place| format!("\n    at {place}")));
    Some(format!("{class}: {message}{frames}"))
}

/// Nextcloud capitalizes the keys.
fn field<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    value.as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|it| it.1)
}

fn text_of<'v>(value: &'v Value, key: &str) -> Option<&'v str> {
    field(value, key)?.as_str()
}
