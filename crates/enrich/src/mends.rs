//! Finds the changes since onset that reverted or fixed an earlier one, by their lines.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::snapshot::{CodeChange, Mend};
use changegraph_git::Result;

use crate::facts::{ChangeFacts, Contents, is_product};

/// For each later change, how many of the newest earlier ones in its files are compared with it.
const MOST_COMPARED: usize = 50;
/// A guard that is put this near to a line is a fix to it.
const NEAR_LINES: usize = 1;
/// A shorter line, such as `return;`, is in every change.
const SHORTEST_TELLING: usize = 8;

/// How many times each line of each file was added, less how often it was removed.
type Lines<'a> = BTreeMap<(&'a str, &'a str), i32>;

/// Sets `mends` on each change that was not live at onset, and that `has_shipped` since.
pub(crate) fn mark_mends(
    changes: &mut [(CodeChange, ChangeFacts<'_>)],
    has_shipped: impl Fn(&CodeChange) -> bool,
    root: Option<&str>,
    contents: &mut Contents,
) -> Result<()> {
    for index in 0..changes.len() {
        let (earlier, [(later, facts), ..]) = changes.split_at_mut(index) else { continue };
        if later.in_tip || !has_shipped(later) {
            continue;
        }
        let paths = BTreeSet::from_iter(facts.net.iter().map(|file| file.path));
        let shares_file = |it: &ChangeFacts<'_>| {
            it.net.iter().any(|file| paths.contains(file.path) && is_product(file.path, root))
        };
        let rivals = earlier.iter().rev().filter(|(change, it)| change.in_tip && shares_file(it));
        for (change, earlier_facts) in rivals.take(MOST_COMPARED) {
            let (done, redone) =
                (lines(earlier_facts, root, contents)?, lines(facts, root, contents)?);
            let is_revert = !done.is_empty()
                && done.iter().all(|(line, count)| redone.get(line) == Some(&-count));
            if is_revert || is_fix(&done, (facts, &redone), contents)? {
                later.mends.push(Mend { change: change.sha.clone(), is_revert });
            }
        }
    }
    Ok(())
}

fn lines<'a>(
    facts: &ChangeFacts<'a>,
    root: Option<&str>,
    contents: &mut Contents,
) -> Result<Lines<'a>> {
    let mut counts = Lines::new();
    for file in facts.product_files(root) {
        let Some(diff) = file.text_diff(contents)? else { continue };
        for (lines, step) in [(&diff.added, 1), (&diff.removed, -1)] {
            lines
                .iter()
                .for_each(|line| *counts.entry((&file.path, line.trim())).or_default() += step);
        }
    }
    counts.retain(|_, count| *count != 0);
    Ok(counts)
}

/// Whether a change put back a line that was removed, or edited at a line that was written.
fn is_fix(
    done: &Lines<'_>,
    (facts, redone): (&ChangeFacts<'_>, &Lines<'_>),
    contents: &mut Contents,
) -> Result<bool> {
    let count_of = |path: &str, line: &str| {
        done.get(&(path, line))
            .copied()
            .filter(|_| line.len() >= SHORTEST_TELLING)
            .unwrap_or_default()
    };
    if redone.iter().any(|((path, line), count)| count * count_of(path, line) < 0) {
        return Ok(true);
    }
    for file in facts.files().filter(|file| done.keys().any(|(path, _)| *path == file.path)) {
        let Some(diff) = file.text_diff(contents)? else { continue };
        let source =
            contents.text(file.before.first().and_then(Option::as_ref))?.unwrap_or_default();
        let insertions =
            diff.hunks.iter().filter(|hunk| hunk.before.is_empty()).map(|it| it.before.start);
        let mut beside = insertions.flat_map(|at| {
            source
                .text()
                .range(at.saturating_sub(NEAR_LINES)..source.text().count().min(at + NEAR_LINES))
        });
        if beside.any(|line| count_of(&file.path, line.trim()) > 0) {
            return Ok(true);
        }
    }
    Ok(false)
}
