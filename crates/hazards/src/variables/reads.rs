//! Where a file reads environment variables, and what happens if one is not set.

use crate::pattern::{line_at, regex};

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// What stands before the name in a read that fails without the variable.
const THROWING: [&str; 8] = [
    "environ[",
    "env.fetch(",
    "fetch_env!(",
    "getorthrow(",
    "requireenv(",
    "requiredenv(",
    "mustgetenv(",
    "mustenv(",
];
/// The same for a read that gives nothing without it.
const LENIENT: [&str; 9] = [
    "env.",
    "env[",
    "env(",
    "env.get(",
    "environ.get(",
    "env::var(",
    "env::var_os(",
    "get_env(",
    "getenvironmentvariable(",
];
/// On a read's line, these show that a missing value is expected.
const FALLBACKS: [&str; 12] =
    ["?", "||", "&&", "==", "!=", "!!", " or ", "if ", "if(", "unless ", "Boolean(", "default"];
const FAILURES: [&str; 6] = ["throw ", "raise ", "panic", "Fatal", "exit(", "abort"];

pub(super) struct Read {
    pub(super) name: String,
    pub(super) line: u32,
    pub(super) need: Need,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Optional,
    /// The code goes on with no value.
    NoDefault,
    Throws,
}

pub(super) fn is_variable(word: &str) -> bool {
    word.len() > 2
        && word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn is_failure(line: &str) -> bool {
    FAILURES.iter().any(|it| line.contains(it))
}

pub(super) fn reads(path: &str, text: &str) -> Vec<Read> {
    let lines = Vec::from_iter(text.lines());
    let mut found = required_settings(text);
    for (index, line) in lines.iter().enumerate() {
        if ["#", "//", "*", "/*"].iter().any(|mark| line.trim_start().starts_with(mark)) {
            continue;
        }
        let mut offset = 0;
        for word in line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            let start = offset + line[offset..].find(word).unwrap_or(0);
            offset = start + word.len();
            if !is_variable(word) {
                continue;
            }
            let site = Site {
                path,
                name: word,
                before: line[..start].trim_end_matches(QUOTES).to_ascii_lowercase(),
                after: line[offset..].trim_start_matches(QUOTES).trim_start(),
                lines: &lines[index..lines.len().min(index + 4)],
                text,
            };
            let read = |need| Read { name: word.to_owned(), line: index as u32 + 1, need };
            found.extend(site.need().map(read));
        }
    }
    found
}

/// Pydantic reads each field of a `BaseSettings` from the variable of its name.
fn required_settings(text: &str) -> Vec<Read> {
    let class = regex!(r"(?m)^class \w+\(BaseSettings\):.*\n(?:(?:[ \t].*)?\r?\n?)*");
    let field = regex!(r"(?m)^(?: {4}|\t)([A-Za-z]\w*): [\w.]+(?:\[[\w., \[\]]+\])? *(?:#.*)?\r?$");
    let mut found = Vec::new();
    for class in class.find_iter(text) {
        let prefix = regex!(r#"env_prefix *= *["'](\w*)"#).captures(class.as_str());
        let prefix = prefix.as_ref().map_or("", |it| &it[1]);
        let required = field.captures_iter(class.as_str()).filter(|it| !it[0].contains("Optional"));
        found.extend(required.map(|field| Read {
            name: format!("{prefix}{}", &field[1]).to_uppercase(),
            line: line_at(text, class.start() + field.get_match().start()),
            need: Need::Throws,
        }));
    }
    found
}

/// A word that may be a variable's name.
struct Site<'a> {
    path: &'a str,
    name: &'a str,
    /// In lower case.
    before: String,
    after: &'a str,
    /// Its own, and those just below.
    lines: &'a [&'a str],
    text: &'a str,
}

impl Site<'_> {
    fn need(&self) -> Option<Need> {
        let follows = |openers: &[&str]| openers.iter().any(|it| self.before.ends_with(it));
        let rest = self.after.trim_start_matches([')', ']', ' ']);
        if rest.starts_with('=') && !rest.starts_with("==") {
            return None;
        }
        let has_default =
            self.after.starts_with(',') || rest.starts_with(['{']) || rest.starts_with("do");
        // django-environ and python-decouple raise where others give nothing.
        let is_strict_helper = self.path.ends_with(".py")
            && follows(&[" env(", "env.str(", "env.int(", "env.bool(", "env.url(", " config("]);
        let throws = if self.before.ends_with("${") {
            self.placeholder_throws()?
        } else if self.after.starts_with(": z.") && self.text.contains(".env") {
            !["optional", "default", "nullish", "catch"].iter().any(|it| self.after.contains(it))
                && self.after.ends_with(',')
        } else if follows(&THROWING) || is_strict_helper {
            !has_default && !self.is_checked_first() && !self.is_caught()
        } else if self.after.contains("$env/static/") {
            true
        } else if follows(&LENIENT) || self.after.contains("} = process.env") {
            return Some(self.need_of_lenient_read(rest));
        } else {
            return None;
        };
        Some(if throws { Need::Throws } else { Need::Optional })
    }

    /// Compose fails on `${NAME:?}`, and Spring on a bare `${NAME}`. In other code it is no variable.
    fn placeholder_throws(&self) -> Option<bool> {
        if self.before.contains("@value(") {
            return Some(self.after.starts_with('}'));
        }
        let is_spring = self.path.rsplit('/').next()?.starts_with("application");
        let is_settings = [".yml", ".yaml", ".properties"].iter().any(|it| self.path.ends_with(it));
        is_settings.then(|| {
            self.after.trim_start_matches(':').starts_with('?')
                || (is_spring && self.after.starts_with('}'))
        })
    }

    fn is_caught(&self) -> bool {
        self.lines.iter().any(|line| line.contains("except KeyError"))
            && !self.lines.iter().any(|line| is_failure(line))
    }

    /// As in `if "NAME" in os.environ:`.
    fn is_checked_first(&self) -> bool {
        let is_test = |line: &str| {
            ["if ", "unless "].iter().any(|it| line.contains(it))
                && line.contains(self.name)
                && [" in os.environ", "key?(", ".get(", "getenv(", "ENV["]
                    .iter()
                    .any(|it| line.contains(it))
        };
        self.text.lines().any(is_test)
    }

    /// The variable's own name, and that of the local that it is read into.
    fn holders(&self) -> impl Iterator<Item = &str> {
        let assigned = self.lines[0].split_once("= ").and_then(|(left, _)| left.split(':').next());
        let local = assigned.and_then(|left| left.split_whitespace().last());
        [self.name].into_iter().chain(local.filter(|&it| it != "}"))
    }

    /// As in `const url = process.env.URL;`, and then `if (url)`.
    fn is_tested_later(&self) -> bool {
        self.holders().any(|name| {
            let tests = [
                format!("if ({name}"),
                format!("{name} &&"),
                format!("{name} ||"),
                format!("{name} ?"),
                format!("{name} ==="),
                format!("env.{name}) {{"),
            ];
            let is_guarded = self
                .text
                .match_indices(&format!("!{name}"))
                .any(|(at, _)| !self.text[at..].lines().take(2).any(is_failure));
            is_guarded || tests.iter().any(|test| self.text.contains(test))
        })
    }

    fn need_of_lenient_read(&self, rest: &str) -> Need {
        let own = self.lines[0];
        let next = self.lines.get(1).map_or("", |line| line.trim_start());
        let is_unwrapped = [".unwrap()", ".expect(", "?;", "?,"]
            .iter()
            .any(|it| self.path.ends_with(".rs") && (rest.starts_with(it) || next.starts_with(it)));
        let tests_absence =
            ["!process.env", "not os.", "== \"\"", "unless ", "?? throw", "or raise"]
                .iter()
                .any(|it| own.contains(it) || next.contains(it));
        let tests_holder = self.holders().any(|name| {
            let tests = [
                format!("(!{name})"),
                format!(" !{name} "),
                format!(" not {name}:"),
                format!(" {name} is None"),
            ];
            tests.iter().any(|test| next.starts_with("if") && next.contains(test))
        });
        let has_default =
            self.after.starts_with(',') || ["||", "??", " or "].iter().any(|it| own.contains(it));
        let tests_absence = tests_absence || (tests_holder && !has_default);
        let fails = self.lines.iter().take(3).any(|line| is_failure(line));
        let has_fallback = FALLBACKS.iter().any(|it| own.contains(it))
            || ["?", "||", "&&", "if "].iter().any(|it| next.starts_with(it));
        // Other languages have a form that throws, so their authors choose the lenient one on purpose.
        let is_javascript = self.before.trim_end_matches(['.', '[']).ends_with("process.env");
        if is_unwrapped || (tests_absence && fails) {
            Need::Throws
        } else if is_javascript && !has_fallback && !self.is_tested_later() {
            Need::NoDefault
        } else {
            Need::Optional
        }
    }
}
