//! Carries the lines that a commit changed forward to the failing commit.
//!
//! Each commit's version of a file is compared straight with the failing one. Unlike blame, that
//! also places the lines that a commit deleted, and those that a later one wrote over.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_domain::snapshot::EditKind;
use changegraph_git::lines::{self, Hunk, carry};
use changegraph_git::{Result, SHORTEST_ANCHOR};

use super::{ChangedFile, CommitFacts, Contents, Diff, Source};

/// How many of a commit's other files are searched for code that moved out of them.
const MAX_MOVE_SOURCES: usize = 10;

/// Where one commit's edits to one file are at the tip.
#[derive(Default, Hash)]
pub(crate) struct Carried {
    pub(crate) runs: Vec<Run>,
    /// The commit's other files that some of the code came from.
    pub(crate) homes: Vec<String>,
}

/// Lines of one hunk that share one fate.
#[derive(Hash)]
pub(crate) struct Run {
    pub(crate) kind: EditKind,
    /// At the tip, counted from 1, both included.
    pub(crate) first: u32,
    pub(crate) last: u32,
    pub(crate) hunk: Hunk,
    /// In the commit's own version.
    pub(crate) lines: Range<usize>,
}

/// What became of a line, and where that is at the tip.
type Fate = Option<(EditKind, Range<usize>)>;

impl CommitFacts {
    /// The edits to `file`, one of its own, which the tip has as `path`.
    pub(crate) fn carried(
        &self,
        file: &ChangedFile,
        path: &str,
        contents: &mut Contents,
    ) -> Result<Arc<Carried>> {
        let may_be_home = |other: &&ChangedFile| {
            other.path != file.path
                && other.path.rsplit('.').next() == file.path.rsplit('.').next()
                && !is_docs_or_tests(&other.path, None)
        };
        let others = Vec::from_iter(self.files.iter().filter(may_be_home).take(MAX_MOVE_SOURCES));
        let read = others.iter().chain([&file]).map(|it| (&***it, contents.at_tip(&it.path)));
        contents.cached((Vec::from_iter(read), path, contents.at_tip(path)), |contents| {
            let Some((mut edits, tip)) = Edits::with_tip(file, path, contents)? else {
                return Ok(Carried::default());
            };
            let homes = edits.mark_moves(&others, contents)?;
            Ok(Carried { runs: edits.carried_to(&tip), homes })
        })
    }
}

impl ChangedFile {
    /// The edits to code that has since moved to `path`, another file.
    pub(crate) fn carried_across(
        &self,
        path: &str,
        contents: &mut Contents,
    ) -> Result<Arc<Carried>> {
        let key = ("across", &**self, contents.at_tip(&self.path), path, contents.at_tip(path));
        contents.cached(key, |contents| {
            let runs = Edits::with_tip(self, path, contents)?.map(|(edits, tip)| {
                let all = |source: &Source| 0..source.keys().count();
                let moves = edits.after.moves(all(&edits.after), &tip, all(&tip));
                edits.runs(&|line| follow_move(line, &moves))
            });
            Ok(Carried { runs: runs.unwrap_or_default(), homes: Vec::new() })
        })
    }
}

impl Carried {
    /// Works out each of `edits` ahead of its use, with the path that the tip has for its file.
    /// The versions of one file go to one thread, so that it is parsed once.
    pub(crate) fn prefetch<'a>(
        edits: impl Iterator<Item = (&'a CommitFacts, &'a ChangedFile, &'a str)>,
        contents: &Contents,
    ) -> Result<()> {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        edits
            .for_each(|(commit, file, path)| by_path.entry(path).or_default().push((commit, file)));
        let carry_all = |(path, edits): &(&str, Vec<(&CommitFacts, &ChangedFile)>), own: &mut _| {
            edits.iter().try_for_each(|(commit, file)| commit.carried(file, path, own).map(drop))
        };
        contents.in_parallel(&Vec::from_iter(by_path), carry_all).map(drop)
    }
}

/// A commit's diff of one file, with the two versions that it lies between.
struct Edits<'a> {
    diff: &'a Diff,
    before: Rc<Source>,
    after: Rc<Source>,
    /// The blocks that were found to have come from elsewhere.
    moved_in: Vec<Hunk>,
}

impl<'d> Edits<'d> {
    /// `None` for a binary or huge file.
    fn of(file: &'d ChangedFile, contents: &mut Contents) -> Result<Option<Self>> {
        let Some(diff) = file.diff(contents)? else { return Ok(None) };
        let [before, after] =
            [&file.before[0], &file.after].map(|blob| contents.code(&file.path, blob.as_ref()));
        let edits = |(before, after)| Self { diff, before, after, moved_in: Vec::new() };
        Ok(before?.zip(after?).map(edits))
    }

    fn with_tip(
        file: &'d ChangedFile,
        path: &str,
        contents: &mut Contents,
    ) -> Result<Option<(Self, Rc<Source>)>> {
        let Some(edits) = Self::of(file, contents)? else { return Ok(None) };
        Ok(contents.code(path, contents.at_tip(path).as_ref())?.map(|tip| (edits, tip)))
    }

    /// Marks what came unchanged from elsewhere in the file or from `others`, and returns those of them.
    fn mark_moves(
        &mut self,
        others: &[&ChangedFile],
        contents: &mut Contents,
    ) -> Result<Vec<String>> {
        self.moved_in = self.moves_from(self);
        let added = self.diff.added.iter().map(|line| line.trim());
        let added: HashSet<_> = added.filter(|line| line.len() >= SHORTEST_ANCHOR).collect();
        let lost_a_line = |diff: &Diff| diff.removed.iter().any(|line| added.contains(line.trim()));
        let mut homes = Vec::new();
        for other in others {
            if other.text_diff(contents)?.is_some_and(lost_a_line)
                && let Some(source) = Edits::of(other, contents)?
            {
                let moves = self.moves_from(&source);
                homes.extend((!moves.is_empty()).then(|| other.path.clone()));
                self.moved_in.extend(moves);
            }
        }
        Ok(homes)
    }

    /// The blocks that it added and that `source`, a diff of the same commit, removed.
    fn moves_from(&self, source: &Edits<'_>) -> Vec<Hunk> {
        let removed = source.diff.hunks.iter().flat_map(|hunk| hunk.before.clone());
        let added = self.diff.hunks.iter().flat_map(|hunk| hunk.after.clone());
        source.before.moves(removed, &self.after, added)
    }

    /// `tip` is a later version of the file.
    fn carried_to(&self, tip: &Source) -> Vec<Run> {
        let comparison = self.after.compare(tip);
        let (onward, rewrapped) = (&comparison.hunks, &comparison.cosmetic);
        let gone = onward.iter().flat_map(|hunk| hunk.before.clone());
        let moves = self.after.moves(gone, tip, onward.iter().flat_map(|hunk| hunk.after.clone()));
        self.runs(&|line| {
            // A line that was only wrapped anew still stands, on all the lines of its hunk.
            if let Some(hunk) = rewrapped.iter().find(|hunk| hunk.before.contains(&line)) {
                return Some((EditKind::Written, hunk.after.clone()));
            }
            match carry(line, onward) {
                lines::Carried::Kept(at) => Some((EditKind::Written, at..at + 1)),
                lines::Carried::Replaced(at) => {
                    follow_move(line, &moves).or(Some((EditKind::Overwritten, at..at + 1)))
                }
            }
        })
    }

    fn runs(&self, follow: &dyn Fn(usize) -> Fate) -> Vec<Run> {
        self.diff.hunks.iter().flat_map(|hunk| self.runs_of(hunk, follow)).collect()
    }

    fn runs_of(&self, hunk: &Hunk, follow: &dyn Fn(usize) -> Fate) -> Vec<Run> {
        let run = |line: usize, (kind, at_tip): (EditKind, Range<usize>)| {
            let (first, lines) =
                (at_tip.start as u32 + 1, line..line + usize::from(kind != EditKind::Deleted));
            Run { kind, first, last: first.max(at_tip.end as u32), hunk: hunk.clone(), lines }
        };
        if !self.after.has_code(&hunk.after) {
            let below = follow(hunk.after.end).map(|(_, at_tip)| at_tip.start);
            return Vec::from_iter(
                below.map(|below| run(hunk.after.end, (EditKind::Deleted, below..below))),
            );
        }
        let mut runs: Vec<Run> = Vec::new();
        for line in hunk.after.clone() {
            let Some((kind, at_tip)) = follow(line) else { continue };
            let is_moved = kind == EditKind::Written
                && self.moved_in.iter().any(|block| block.after.contains(&line));
            let next = run(line, (if is_moved { EditKind::Moved } else { kind }, at_tip));
            match runs.last_mut() {
                Some(last)
                    if last.kind == next.kind
                        && (last.first..=last.last + 1).contains(&next.first) =>
                {
                    (last.last, last.lines.end) = (next.last, next.lines.end);
                }
                _ => runs.push(next),
            }
        }
        runs.retain(|run| self.after.has_code(&run.lines));
        runs
    }
}

fn follow_move(line: usize, moves: &[Hunk]) -> Fate {
    let block = moves.iter().find(|block| block.before.contains(&line))?;
    let at = block.after.start + (line - block.before.start);
    Some((EditKind::Written, at..at + 1))
}
