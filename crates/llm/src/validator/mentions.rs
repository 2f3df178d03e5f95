//! Finds the pull requests, commits, files and symbols that a text names.

use std::fmt;
use std::sync::LazyLock;

use changegraph_domain::CommitSha;
use changegraph_evidence::package::ChangeRef;
use regex::Regex;

use super::pattern;
use crate::DropReason;

/// Ordinary words that look like code.
const PROSE: [&str; 22] = [
    "e.g",
    "i.e",
    "a.m",
    "p.m",
    "node.js",
    "next.js",
    "github",
    "gitlab",
    "changegraph",
    "javascript",
    "typescript",
    "postgresql",
    "mysql",
    "mongodb",
    "graphql",
    "grpc",
    "ios",
    "macos",
    "devops",
    "nan",
    "websocket",
    "pagerduty",
];
const SOURCE_FOLDERS: [&str; 8] =
    ["src", "lib", "app", "apps", "pkg", "packages", "internal", "crates"];
const BARE_FILES: [&str; 4] = ["Dockerfile", "Makefile", "Gemfile", "Procfile"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        (?i: \b(?:prs?|mrs?|pull[\s-]requests?)[\s:-]*(?:number\s|no\.\s?)?\#?\s? | \bpull/ | \#\s? )
            (?<numbers> [0-9]+ (?: (?:,\s|,?\s(?:and|or)\s) [0-9]{2,}\b )* )
        | (?i: \b(?:commit|sha|revision)\s`? (?<sha> [0-9a-f]{7,64} ) \b )
        | (?<word> https?://[^\s`)]+ | [A-Za-z0-9_$]+ (?: (?:[./\\-]|::) [A-Za-z0-9_$]+ )* )",
    )
});

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Mention<'a> {
    /// Its digits.
    PullRequest(&'a str),
    Commit(&'a str),
    /// Or a URL.
    File(&'a str),
    Symbol(&'a str),
}

impl Mention<'_> {
    pub(super) fn names(&self, change: &ChangeRef) -> bool {
        match self {
            Self::PullRequest(digits) => digits.parse().is_ok_and(|it| change.number == Some(it)),
            _ => change.sha.as_ref().is_some_and(|sha| self.names_commit(sha)),
        }
    }

    pub(super) fn names_commit(&self, sha: &CommitSha) -> bool {
        matches!(self, Self::Commit(prefix) if sha.to_string().starts_with(&prefix.to_lowercase()))
    }

    pub(super) fn drop_reason(&self) -> DropReason {
        match self {
            Self::PullRequest(_) => DropReason::InventedPullRequest,
            Self::Commit(_) => DropReason::InventedCommit,
            Self::File(_) => DropReason::InventedFile,
            Self::Symbol(_) => DropReason::InventedSymbol,
        }
    }
}

impl fmt::Display for Mention<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PullRequest(digits) => write!(f, "#{digits}"),
            Self::Commit(name) | Self::File(name) | Self::Symbol(name) => f.write_str(name),
        }
    }
}

/// In the order of the text.
pub(super) fn mentions(text: &str) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for token in TOKEN.captures_iter(text) {
        if let Some(numbers) = token.name("numbers") {
            // "PRs 412 and 415" names two, but "#412, 10 minutes before" names one.
            let is_plural =
                token[0].split(|c: char| !c.is_alphabetic()).any(|it| it.ends_with('s'));
            let all = numbers.as_str().split(|c: char| !c.is_ascii_digit());
            let all = all.filter(|it| !it.is_empty()).take(if is_plural { usize::MAX } else { 1 });
            found.extend(all.map(Mention::PullRequest));
        } else if let Some(sha) = token.name("sha") {
            found.push(Mention::Commit(sha.as_str()));
        } else if let Some(word) = token.name("word") {
            let (before, after) = (&text[..word.start()], &text[word.end()..]);
            let is_call = after.starts_with('(') && !after.starts_with("(s)");
            let is_quoted = before.matches('`').count() % 2 == 1;
            classify(word.as_str().trim_end_matches(['.', ',']), is_call || is_quoted, &mut found);
        }
    }
    found
}

fn classify<'a>(word: &'a str, is_code: bool, found: &mut Vec<Mention<'a>>) {
    let has_letter = word.contains(|c: char| c.is_ascii_alphabetic());
    if !has_letter || PROSE.contains(&word.to_lowercase().as_str()) {
        return;
    }
    if is_sha(word) {
        found.push(Mention::Commit(word));
    } else if is_file(word) || (is_code && word.contains('/')) {
        found.push(Mention::File(word));
    } else if word.contains(['-', '/']) {
        word.split(['-', '/']).for_each(|part| classify(part, is_code, found));
    } else if is_code || is_identifier(word) {
        found.push(Mention::Symbol(word));
    }
}

fn is_sha(word: &str) -> bool {
    word.len() >= 7
        && word.chars().all(|c| c.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit())
}

fn is_file(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, it)| {
        it.len() <= 5 && it.starts_with(char::is_lowercase) && !it.contains(char::is_uppercase)
    });
    let is_path = word.split_once('/').is_some_and(|(first, _)| SOURCE_FOLDERS.contains(&first));
    has_extension || is_path || word.contains("://") || BARE_FILES.contains(&word)
}

fn is_identifier(word: &str) -> bool {
    let mut pairs = word.as_bytes().windows(2);
    word.contains('_')
        || pairs.any(|pair| match pair[0] {
            b'.' | b':' | b'\\' => pair[1].is_ascii_alphabetic(),
            first => first.is_ascii_lowercase() && pair[1].is_ascii_uppercase(),
        })
}

/// Whether `word` is in `text`, and not merely as a part of a longer name.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let continues = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(continues) && !text[at + word.len()..].starts_with(continues)
    })
}
