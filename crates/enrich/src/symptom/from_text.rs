//! The frames that no stack has: lines that a symptom's text leads to.

use std::sync::LazyLock;

use changegraph_domain::Frame;
use changegraph_domain::snapshot::{FoundBy, LocatedFrame, Location, crash_site};
use changegraph_git::Result;
use regex::Regex;

use super::frames::{Listing, locate_one};
use super::statements::{self, Statement};
use super::symbols::Symbols;
use crate::facts::Contents;
use crate::{Request, pattern};

const MAX_NAMED_FILES: usize = 8;
/// A metric or a message that is used in more places leads only to its declaration.
const MOST_USERS: usize = 6;
/// In lines. A longer value is more than a message.
const LONGEST_MESSAGE_CONSTANT: u32 = 3;

/// `cart.py:12`, `cart.rb line 12`, `Cart.cs:line 12`, or a template with no line.
static FILE_NAME: LazyLock<Regex> = pattern!(
    r#"([\w@./\\-]*\w\.[a-z][a-z0-9]{0,9})\b(?:(?::|\(|["']?,? (?:on |at )?line |:line )(\d{1,7}))?"#
);

/// Adds them to the `frames` of the stack, each as an exception of its own.
pub(super) fn add(
    frames: &mut Vec<LocatedFrame>,
    request: &Request<'_>,
    listing: &Listing<'_>,
    symbols: &Symbols<'_>,
    contents: &Contents,
) -> Result<()> {
    let symptom = request.incident.symptom();
    let mut found = Vec::from_iter(named_files(request, listing));
    // A stack's own crashing line is the one that raised its message.
    if crash_site(frames).is_none() {
        for statement in statements::find(symptom, request.service, contents)? {
            let lines = users(&statement, symbols).into_iter();
            found.extend(lines.map(|(path, line)| (path, Some(line), statement.found_by.clone())));
        }
    }
    for (exception, (path, line, found_by)) in (symptom.exceptions.len()..).zip(found) {
        let is_known =
            |it: &LocatedFrame| it.path() == Some(&path) && (line.is_none() || it.line == line);
        if !frames.iter().any(is_known) {
            let frame = LocatedFrame::new(exception, Location::Repo { path }, line);
            frames.push(LocatedFrame { found_by: Some(found_by), ..frame });
        }
    }
    Ok(())
}

fn named_files<'a>(
    request: &'a Request<'_>,
    listing: &'a Listing<'_>,
) -> impl Iterator<Item = (String, Option<u32>, FoundBy)> {
    let names = request.incident.symptom().texts().flat_map(|text| FILE_NAME.captures_iter(text));
    let located = names.filter_map(|found| {
        let line = found.get(2).and_then(|line| line.as_str().parse().ok());
        let frame = Frame { filename: Some(found[1].to_owned()), line, ..Frame::default() };
        match locate_one(request, listing, &frame)? {
            Location::Repo { path } => Some((path, line, FoundBy::FileName)),
            _ => None,
        }
    });
    located.take(MAX_NAMED_FILES)
}

/// A metric or a message is often declared in one place, and used through that variable in others.
fn users(
    Statement { path, line, found_by }: &Statement,
    symbols: &Symbols<'_>,
) -> Vec<(String, u32)> {
    let most_lines = match found_by {
        FoundBy::Metric { .. } => u32::MAX,
        _ => LONGEST_MESSAGE_CONSTANT,
    };
    let users = symbols.ask(|engine, tip| engine.users_of(tip, path, *line, most_lines));
    if (1..=MOST_USERS).contains(&users.len()) { users } else { vec![(path.clone(), *line)] }
}
