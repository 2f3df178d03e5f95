//! Looks a name up through wildcard imports, re-exports and includes, the nearest first.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::{Resolver, Value, Values, each, is_found};
use crate::facts::Reach;
use crate::project::{FileId, SymbolId};
use crate::words::Word;

/// Where a search through wildcards starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wildcards {
    /// Those of a scope, less those that have this reach.
    Of(SymbolId, Reach),
    /// What a file imports with no line of its own.
    Implicit(FileId),
}

/// The sources that are first reached after some number of wildcards.
pub(super) type Level = Rc<[Value]>;

impl Resolver<'_> {
    /// The targets of `scope`'s wildcards, less those whose reach is `hidden`.
    pub(super) fn wildcards_of(&self, scope: SymbolId, hidden: Reach) -> Values {
        let wildcards = self.project.facts(scope.file).wildcards.iter();
        let visible =
            wildcards.filter(|wildcard| wildcard.scope == scope.index && wildcard.reach != hidden);
        visible.flat_map(|wildcard| self.evaluate(scope, wildcard.target)).collect()
    }

    pub(super) fn implicit_imports(&self, file: FileId) -> Values {
        let Some(language) = self.project.language(file) else { return Values::new() };
        let targets = language.implicit_imports(self.project.path(file), &self.project);
        targets.into_iter().map(|target| self.value_at(file, target, "")).collect()
    }

    /// Searches `start`, and all that it re-exports, for `name`. A file that lacks the word is
    /// parsed only once the others have failed, since it can only pass the name on.
    pub(super) fn through_wildcards(&self, from: FileId, start: Wildcards, name: &str) -> Values {
        if let Wildcards::Of(scope, _) = start
            && self.project.facts(scope.file).wildcards.iter().all(|it| it.scope != scope.index)
        {
            return smallvec![Value::Missing];
        }
        let (words, guesses) = (Vec::from_iter(Word::all_in(name)), self.guesses.count());
        let mut levels: Vec<Level> = Vec::new();
        let mut failure = Value::Missing;
        loop {
            let next = || self.next_level(start, &levels);
            let level =
                self.wildcard_levels.get_if_certain_since(guesses, (start, levels.len()), next);
            if level.is_empty() {
                return smallvec![failure];
            }
            let mut found = Values::new();
            for source in level.iter() {
                let values = match *source {
                    Value::File(file) if self.project.language(file).is_none() => {
                        smallvec![Value::Unknown]
                    }
                    Value::File(file)
                        if self.project.holds(file, &words)
                            && self.project.parsed(file).is_ok() =>
                    {
                        self.exported_by(file.top_level(), name)
                    }
                    Value::File(_) => continue,
                    _ => self.deeper(|| self.member(from, source, name)),
                };
                if is_found(&values) {
                    found.extend(values);
                } else if values.iter().any(|value| *value != Value::Missing) {
                    failure = Value::Unknown;
                }
            }
            if !found.is_empty() {
                return each([found], |values| values);
            }
            levels.push(level);
        }
    }

    fn next_level(&self, start: Wildcards, nearer: &[Level]) -> Level {
        let sources = match (nearer.last(), start) {
            (None, Wildcards::Of(scope, hidden)) => self.wildcards_of(scope, hidden),
            (None, Wildcards::Implicit(file)) => self.implicit_imports(file),
            (Some(last), _) => {
                let files = last.iter().filter_map(|source| match *source {
                    Value::File(file) => self.project.language(file).map(|_| file),
                    _ => None,
                });
                self.project.prefetch(files.clone());
                files.flat_map(|file| self.wildcards_of(file.top_level(), Reach::Inside)).collect()
            }
        };
        let mut seen: FxHashSet<&Value> = nearer.iter().flat_map(|level| level.iter()).collect();
        sources.iter().filter(|source| seen.insert(source)).cloned().collect()
    }
}
