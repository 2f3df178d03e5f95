//! Finds the changes that undo each other, by their content.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_domain::snapshot::CodeChange;
use changegraph_git::lines::{Lines, carry};
use changegraph_git::{BlobId, Result};

use crate::facts::{Contents, NetChange};

type Files<'a> = Vec<NetChange<'a>>;

/// Sets `undoes` on each of `changes`, oldest first, that undoes one not undone already.
pub(crate) fn mark_reverts(
    changes: Vec<(&mut CodeChange, Files<'_>)>,
    root: Option<&str>,
    contents: &mut Contents,
) -> Result<()> {
    // Reading every changed file would be slow, and only changes with the same files can cancel.
    let mut lookalikes: HashMap<Vec<&str>, Vec<_>> = HashMap::new();
    for (change, mut files) in changes {
        // A revert often keeps the tests, or adds to the changelog.
        if !files.iter().all(|file| is_docs_or_tests(file.path, root)) {
            files.retain(|file| !is_docs_or_tests(file.path, root));
        }
        lookalikes
            .entry(files.iter().map(|file| file.path).collect())
            .or_default()
            .push((change, files));
    }

    for group in lookalikes.into_values().filter(|group| group.len() > 1) {
        let mut standing: Vec<(&CodeChange, Files<'_>, u64)> = Vec::new();
        'changes: for (change, files) in group {
            let sum = line_sum(&files, contents)?;
            for (index, (earlier, earlier_files, earlier_sum)) in standing.iter().enumerate().rev()
            {
                if earlier_sum.wrapping_add(sum) == 0 && undoes(&files, earlier_files, contents)? {
                    change.undoes = Some(earlier.sha.clone());
                    standing.remove(index);
                    continue 'changes;
                }
            }
            standing.push((change, files, sum));
        }
    }
    Ok(())
}

/// A sum over the lines that a change adds, less those that it removes. A revert's is the negative,
/// which rules out most pairs without a diff.
fn line_sum(files: &[NetChange<'_>], contents: &mut Contents) -> Result<u64> {
    let mut sum = |blob: Option<&BlobId>| -> Result<u64> {
        let hash = |line: &str| {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            hasher.finish()
        };
        let sum = contents.cached(("line sum", blob), |contents| {
            let source = contents.text(blob)?.unwrap_or_default();
            Ok(source.text().all().map(hash).fold(0, u64::wrapping_add))
        });
        sum.map(|sum| *sum)
    };
    files.iter().try_fold(0_u64, |total, file| {
        Ok(total.wrapping_add(sum(file.after)?).wrapping_sub(sum(file.before)?))
    })
}

/// Both lists have the same paths.
fn undoes(
    revert: &[NetChange<'_>],
    original: &[NetChange<'_>],
    contents: &mut Contents,
) -> Result<bool> {
    for (revert, original) in revert.iter().zip(original) {
        if revert.submodule != [original.submodule[1], original.submodule[0]] {
            return Ok(false);
        }
        if (revert.before, revert.after) == (original.after, original.before) {
            continue;
        }
        let versions = [original.before, original.after, revert.before, revert.after];
        let is_undone = contents.cached(versions, |contents| {
            let [a, b, c, d] = versions.map(|blob| contents.text(blob));
            Ok(match (a?, b?, c?, d?) {
                (Some(a), Some(b), Some(c), Some(d)) => is_undone_in_place((&a, &b), (&c, &d)),
                _ => false,
            })
        });
        if !*is_undone? {
            return Ok(false);
        }
    }
    Ok(!revert.is_empty())
}

/// Each pair is a file before and after. Other changes may have moved the lines in between.
fn is_undone_in_place((old, new): (&Lines, &Lines), (later, restored): (&Lines, &Lines)) -> bool {
    // Diffing the revert backward aligns its hunks as the original's are.
    let (done, undone, between) = (old.diff(new), restored.diff(later), new.diff(later));
    !done.is_empty()
        && done.len() == undone.len()
        && done.iter().zip(&undone).all(|(done, undone)| {
            old.text().range(done.before.clone()).eq(restored.text().range(undone.before.clone()))
                && new.text().range(done.after.clone()).eq(later.text().range(undone.after.clone()))
                && carry(done.after.start, &between).line() == undone.after.start
        })
}
