use changegraph_traces::parse;
use serde_json::json;

use crate::samples::SAMPLES;

/// `{n}` differs from line to line.
const PREFIXES: &[&str] = &[
    "2024-05-01T10:00:00.{n}Z ",
    "2024-05-01 10:00:00,{n} ERROR ",
    "2024-05-01 10:00:00.{n} ERROR [pool-{n}] com.acme.Shop - ",
    "2024-05-01 10:00:00,{n} - shop.cart - ERROR - ",
    "2024/05/01 10:00:00 ",
    "[2024-05-01 10:00:00 +0000] [{n}] [ERROR] ",
    "web-1  | ",
    "\x1b[36mweb_1  |\x1b[0m 2024-05-01T10:00:00.{n}Z ",
    "[pod/shop-5d9c/web] ",
    "2024-05-01T10:00:00.{n}+02:00 stderr F ",
    "May  1 10:00:00 web1 shop[{n}]: ",
    "2024-05-01T10:00:00.{n}+00:00 app[web.1]: ",
    "test\tRun the tests\t2024-05-01T10:00:00.{n}Z ",
    "May 01 10:00:00.{n} web1 shop[7]: ",
    "2024-05-01T10:00:00+0000 web1 shop[7]: ",
    "2024-05-01T10:00:00.{n}+00:00 2024/05/01/[$LATEST]0123456789abcdef0123456789abcdef ",
    "2024-05-01T10:00:00.{n}+00:00 ecs/web/0123456789abcdef0123456789abcdef ",
    "E/AndroidRuntime( {n}): ",
    "> ",
    "> > ",
    "    ",
    "\t",
];

type Wrapping = fn(&str) -> String;

const WRAPPINGS: &[(&str, Wrapping)] = &[
    ("colour", |text| each_line(text, |line| format!("\x1b[1;31m{line}\x1b[0m"))),
    ("NUL", |text| text.replace('\n', "\0\n")),
    ("CRLF", |text| text.replace('\n', "\r\n")),
    ("double spacing", |text| text.replace('\n', "\n\n")),
    ("non-breaking spaces", |text| text.replace(' ', "\u{A0}")),
    ("fence", |text| format!("We see this since Monday:\n\n```text\n{text}```\n\nAny idea?")),
    ("log", |text| format!("INFO started\nWARN slow query\n{text}INFO stopping\nbye\n")),
    ("JSON", |text| json!({ "level": "error", "msg": "request failed", "x": text }).to_string()),
    ("nested JSON", |text| json!({ "a": [{ "b": { "c": text } }] }).to_string()),
    ("pretty JSON", |text| format!("{:#}", json!({ "error": { "stack": text } }))),
    ("JSON list", |text| json!({ "backtrace": Vec::from_iter(text.lines()) }).to_string()),
    ("prefixed JSON", |text| format!("web-1  | {}", json!({ "stack": text }))),
    ("Docker", docker),
    ("JSON in Docker", |text| docker(&json!({ "stack": text }).to_string())),
    ("logfmt", |text| format!("level=error msg=\"it failed\" stack={} id=7", json!(text))),
    ("logfmt by line", |text| each_line(text, |line| format!("level=error msg={}", json!(line)))),
    ("literal", |text| text.replace('\\', r"\\").replace('\n', r"\n").replace('\t', r"\t")),
    ("rsyslog", |text| {
        format!("May  1 10:00:00 web1 shop: {}", text.replace('\n', "#012").replace('\t', "#011"))
    }),
];

fn each_line(text: &str, wrap: impl FnMut(&str) -> String) -> String {
    text.lines().map(wrap).map(|line| line + "\n").collect()
}

fn docker(text: &str) -> String {
    each_line(text, |line| {
        json!({ "log": format!("{line}\n"), "stream": "stderr", "time": "2024-05-01T10:00:00Z" })
            .to_string()
    })
}

fn prefixed(text: &str, prefix: &str) -> String {
    let mut count = 95;
    each_line(text, |line| {
        count += 1;
        prefix.replace("{n}", &count.to_string()) + line
    })
}

#[test]
fn no_wrapping_changes_any_sample() {
    let mut changed = Vec::new();
    for sample in SAMPLES {
        let clean = parse(sample.text);
        let prefixed = PREFIXES.iter().map(|&prefix| (prefix, prefixed(sample.text, prefix)));
        let wrapped = WRAPPINGS.iter().map(|&(name, wrap)| (name, wrap(sample.text)));
        let differing = prefixed.chain(wrapped).filter(|(_, text)| parse(text) != clean);
        changed.extend(differing.map(|(wrapping, _)| (sample.name, wrapping)));
    }
    assert!(changed.is_empty(), "{changed:?}");
}

#[test]
fn an_unknown_prefix_is_learned_from_the_frames() {
    let names = ["python_chain", "node_cause", "java_cause", "go_panic", "ruby_cause", "dotnet"];
    for sample in SAMPLES.iter().filter(|sample| names.contains(&sample.name)) {
        let text = prefixed(sample.text, "<shop/{n}> worker.{n} :: ");
        assert_eq!(parse(&text), parse(sample.text), "{}", sample.name);
    }
}

#[test]
fn the_lines_of_another_process_do_not_split_a_trace() {
    for (ours, theirs) in [
        ("web-1  | ", "db-1   | "),
        ("[pod/shop-5d9c/web] ", "[pod/shop-77aa/web] "),
        ("2024-05-01T10:00:00+00:00 app[web.1]: ", "2024-05-01T10:00:00+00:00 heroku[router]: "),
    ] {
        for sample in SAMPLES {
            let log =
                each_line(sample.text, |line| format!("{ours}{line}\n{theirs}served a request"));
            assert_eq!(parse(&log), parse(sample.text), "{} after {ours}", sample.name);
        }
    }
}
