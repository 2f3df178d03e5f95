//! Finds the text in a JSON log record.

use serde_json::{Deserializer, Value};

use super::monolog;

const FILE_KEYS: &[&str] = &["file", "filename", "fileName", "path", "source"];
const LINE_KEYS: &[&str] = &["line", "lineno", "lineNumber", "line_number"];
const FUNCTION_KEYS: &[&str] = &["function", "func", "method", "methodName", "name"];
const MESSAGE_KEYS: &[&str] =
    &["log", "message", "msg", "MESSAGE", "textPayload", "@message", "line", "body", "error"];

/// The record's message, followed by every value that has several lines, under whatever key.
pub(super) fn text(record: &str) -> Option<String> {
    // AWS Lambda writes words before its record, and Monolog before a context that has a trace.
    // Elsewhere, JSON after words is part of a message.
    let context = || record.find(" {\"").filter(|_| record.contains(r##""trace":"##));
    let start =
        record.find("\t{\"").or_else(context).filter(|&at| !record[..at].contains(['\n', '{']));
    let record = record[start.unwrap_or(0)..].trim();
    if !record.starts_with(['{', '[']) || !record.ends_with(['}', ']']) || !record.contains('"') {
        return None;
    }
    let mut values = Deserializer::from_str(record).into_iter::<Value>();
    let value = values.next()?.ok().filter(|_| values.byte_offset() == record.len())?;
    // Monolog writes a batch of records as a list.
    let records = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    if let Some(trace) = records.iter().rev().find_map(monolog::text) {
        return Some(trace);
    }
    let (blocks, singles): (Vec<_>, Vec<_>) = (strings(&value).into_iter())
        .partition(|(_, text)| text.trim_end().contains('\n') || text.contains(r"\n"));
    let message = (MESSAGE_KEYS.iter())
        .find_map(|wanted| singles.iter().find(|(key, _)| key == wanted))
        .or_else(|| singles.iter().max_by_key(|(_, it)| it.len()).filter(|_| blocks.is_empty()));
    let texts: Vec<_> = message.into_iter().chain(&blocks).map(|(_, it)| it.as_str()).collect();
    Some(texts.join("\n"))
}

/// Each string with its key. A list of strings is one text, as Ruby's loggers write a backtrace.
fn strings(value: &Value) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    let mut pending = vec![("", value)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((key, text.clone())),
            Value::Array(items) => match items.iter().map(line_of).collect::<Option<Vec<_>>>() {
                Some(lines) => found.push((key, lines.join("\n"))),
                None => pending.extend(items.iter().rev().map(|item| (key, item))),
            },
            Value::Object(fields) => {
                pending.extend(fields.iter().rev().map(|(key, value)| (key.as_str(), value)));
            }
            _ => {}
        }
    }
    found
}

/// A string, or a frame that is written as an object.
pub(super) fn line_of(item: &Value) -> Option<String> {
    if let Some(text) = item.as_str() {
        return Some(text.to_owned());
    }
    let field = |keys: &[&str]| keys.iter().find_map(|key| item.get(key));
    let (file, line) = (field(FILE_KEYS)?.as_str()?, field(LINE_KEYS)?);
    let line = line.as_u64().or_else(|| line.as_str()?.parse().ok())?;
    let class = field(&["className", "class"])
        .and_then(Value::as_str)
        .map(|class| format!("{class}."))
        .unwrap_or_default();
    let function = field(FUNCTION_KEYS).and_then(Value::as_str).unwrap_or("?");
    Some(format!("{file}:{line} in {class}{function}"))
}
