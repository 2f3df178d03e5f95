//! Chooses the files to parse in search of a declaration.

use std::collections::BTreeSet;

use super::Resolver;
use crate::facts::{Expr, ExprId};
use crate::languages::prelude::Language;
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::words::Word;

/// What a file must hold to declare something.
pub(super) struct Sought<'s> {
    /// Anywhere in the file.
    pub mentioned: &'s str,
    /// Where its language declares top-level names.
    pub declared: &'s str,
    /// The only folder that can have the declaration, if the language says so.
    pub folder: Option<&'s str>,
}

impl<'a> Resolver<'a> {
    /// The files of a language's family that may have the declaration, in order.
    pub(super) fn declaring(
        &self,
        language: Option<&dyn Language>,
        sought: Sought<'_>,
    ) -> Vec<FileId> {
        let Some(language) = language else { return Vec::new() };
        let mut words = Vec::from_iter(Word::all_in(sought.mentioned));
        if language.syntax().shows_declarations() {
            words.extend(Word::all_in(sought.declared).map(Word::declared));
        }
        self.project.holding(language.family(), sought.folder, &words)
    }

    /// False if `expr`, in `file`, cannot mean anything that one of `files` declares.
    ///
    /// C renames nothing that it imports, so there the words tell. Binding a name would parse every
    /// file that declares it, and C's files are large.
    pub(crate) fn may_lead_to(&self, files: &BTreeSet<FileId>, file: FileId, expr: ExprId) -> bool {
        let facts = self.project.facts(file);
        let is_c = self.project.language(file).is_some_and(|it| it.syntax().has_c_functions)
            && self.package_folder(file).is_none();
        match facts[expr] {
            Expr::Call(callee, _) if is_c => self.may_lead_to(files, file, callee),
            Expr::Name(name) if is_c => {
                let words = Vec::from_iter(Word::all_in(&facts[name]).map(Word::declared));
                let family = |id| self.project.language(id).map(|language| language.family());
                files.iter().any(|&id| family(id) == family(file) && self.project.holds(id, &words))
            }
            _ => true,
        }
    }

    /// What a file must hold to declare another part of an open type.
    pub(super) fn part_of(&self, whole: SymbolId) -> Sought<'_> {
        let name = self.project.name(whole);
        Sought { mentioned: name, declared: name, folder: self.package_folder(whole.file) }
    }

    /// The folder of `file`, where a package is one folder.
    pub(super) fn package_folder(&self, file: FileId) -> Option<&'a str> {
        self.scoping(file).folder_packages.then(|| paths::parent(self.project.path(file)))
    }

    pub(super) fn symbols_named(
        &self,
        files: &[FileId],
        name: &str,
    ) -> impl Iterator<Item = SymbolId> {
        let files = if files.len() > self.widest_search { &[] } else { files };
        self.project.prefetch(files.iter().copied());
        files.iter().flat_map(move |&file| {
            self.project.facts(file).named(name).iter().map(move |&index| file.symbol(index))
        })
    }
}
