//! What happened to each symbol between two trees.

mod autoload;
mod doubts;
mod enum_cases;
mod files;
mod orphans;
mod pairing;
mod prototypes;
mod relink;
mod smart_pointers;
mod stand_ins;

use rustc_hash::FxHashMap;

use self::files::FileChanges;
use crate::facts::Kind;
use crate::project::{FileId, SymbolId};
use crate::report::{BrokenReference, UnanalyzedFile};
use crate::resolve::Resolver;

/// The two versions under comparison.
pub(crate) struct Sides<'a> {
    pub before: Resolver<'a>,
    pub after: Resolver<'a>,
}

/// A keyword, a name and `end`.
const REOPENING_TOKENS: u32 = 3;

#[derive(Default)]
pub(crate) struct Diff {
    /// In order.
    pub changed_paths: Vec<String>,
    /// Changed files whose code outside any symbol differs.
    pub files_with_loose_changes: usize,
    pub added: Vec<SymbolId>,
    pub modified: Vec<Pair>,
    pub deleted: Vec<SymbolId>,
    pub moved: Vec<Pair>,
    pub broken: Vec<BrokenReference>,
    /// Uses of what is gone, for which something unseen may stand in.
    pub doubtful: Vec<BrokenReference>,
    pub unanalyzed: Vec<UnanalyzedFile>,
    /// The later version of each symbol in a changed file.
    successors: FxHashMap<SymbolId, SymbolId>,
    renamed_files: FxHashMap<FileId, FileId>,
}

/// One symbol in both trees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub after: SymbolId,
    pub before: SymbolId,
}

impl Diff {
    pub(crate) fn between(sides: &Sides<'_>) -> Self {
        let files = FileChanges::between(sides);
        let paired = pairing::pair(sides, &files);
        let mut diff = Self {
            files_with_loose_changes: files.with_loose_changes(sides),
            added: paired.added,
            deleted: paired.deleted,
            renamed_files: paired.renamed_files,
            ..Self::default()
        };
        paired.pairs.into_iter().for_each(|pair| diff.classify(sides, pair));
        diff.modified.extend(prototypes::redeclared(sides, &files));
        diff.withhold_lost(sides);
        relink::relink(sides, &files, &mut diff);
        diff.withhold_reopened(sides);
        diff.modified.sort_unstable();
        diff.modified.dedup();
        diff.moved.retain(|pair| diff.modified.binary_search(pair).is_err());
        diff.moved.sort_unstable();
        (diff.changed_paths, diff.unanalyzed) = (files.paths, files.unanalyzed);
        diff
    }

    /// What a symbol of the earlier tree is in the later one.
    pub(crate) fn successor(&self, sides: &Sides<'_>, id: SymbolId) -> Option<SymbolId> {
        let (before, after) = (&sides.before.project, &sides.after.project);
        if let Some(&successor) = self.successors.get(&id) {
            return Some(successor);
        }
        let file =
            self.file_successor(sides, id.file).filter(|&file| after.parsed(file).is_ok())?;
        if before.file(id.file).content_id == after.file(file).content_id {
            return Some(file.symbol(id.index));
        }
        match before.symbol(id) {
            symbol if symbol.kind == Kind::File => Some(file.top_level()),
            symbol if symbol.is_reported() => None,
            symbol => {
                let namesakes = after.facts(file).named(before.name(id)).iter();
                namesakes
                    .map(|&at| file.symbol(at))
                    .find(|&id| after.symbol(id).kind == symbol.kind)
            }
        }
    }

    fn file_successor(&self, sides: &Sides<'_>, file: FileId) -> Option<FileId> {
        let in_place = sides.after.project.find(sides.before.project.path(file));
        in_place.or_else(|| self.renamed_files.get(&file).copied())
    }

    fn classify(&mut self, sides: &Sides<'_>, pair: Pair) {
        self.successors.insert(pair.before, pair.after);
        let old = sides.before.project.symbol(pair.before);
        let new = sides.after.project.symbol(pair.after);
        let language = sides.after.project.language(pair.after.file);
        let changed_section = old.visibility != new.visibility
            && old.kind.is_callable()
            && language.is_some_and(|it| it.scoping().visibility_by_section);
        if old.digest.tokens != new.digest.tokens {
            self.modified.push(pair);
        } else if pair.has_moved(sides) {
            self.moved.push(pair);
        } else if old.digest.visibility != new.digest.visibility || changed_section {
            self.modified.push(pair);
        }
    }

    /// Writing `module Shop … end` around one more file's code adds no symbol.
    fn withhold_reopened(&mut self, sides: &Sides<'_>) {
        let only_reopens = |here: &Resolver<'_>, there: &Resolver<'_>, id: SymbolId| {
            here.project.symbol(id).digest.length <= REOPENING_TOKENS
                && there.declares_type_of(here, id)
        };
        self.deleted.retain(|&id| !only_reopens(&sides.before, &sides.after, id));
        self.added.retain(|&id| !only_reopens(&sides.after, &sides.before, id));
    }

    /// A symbol that vanished into a syntax error was not deleted, nor added when it came out.
    fn withhold_lost(&mut self, sides: &Sides<'_>) {
        let is_lost = |here: &Resolver<'_>, there: &Resolver<'_>, id: SymbolId| {
            let file = there.project.find(here.project.path(id.file));
            file.is_some_and(|file| there.project.facts(file).may_have_lost(here.project.name(id)))
                && file.and_then(|file| files::damage(there, file)) != files::damage(here, id.file)
        };
        self.deleted.retain(|&id| !is_lost(&sides.before, &sides.after, id));
        self.added.retain(|&id| !is_lost(&sides.after, &sides.before, id));
    }
}

impl Pair {
    /// Whether its file, its owner or its name differs.
    pub(crate) fn has_moved(self, sides: &Sides<'_>) -> bool {
        let place = |side: &Resolver<'_>, id: SymbolId| {
            let names = side.project.facts(id.file).path_to(id.index, |_| true);
            (side.project.path(id.file).to_owned(), names)
        };
        place(&sides.before, self.before) != place(&sides.after, self.after)
    }
}
