//! The supported languages: one folder each, declared and listed here.

mod annotation;
mod interface;
mod parameters;

use std::collections::BTreeSet;

use prelude::{Cow, Grammar, Language};

use crate::paths;

macro_rules! languages {
    ($($folder:ident),* $(,)?) => {
        static LANGUAGES: &[&dyn Language] = &[$($folder::LANGUAGE),*];

        /// Each language's row in the table of scenarios.
        #[cfg(test)]
        pub(crate) fn shops() -> Vec<crate::testing::Shop> {
            [$($folder::tests::shops()),*].into_iter().flatten().collect()
        }
    };
}

mod c;
mod computed_route;
mod csharp;
pub(crate) mod ecmascript;
mod go;
mod java;
mod jvm;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;

languages! {
    c,
    csharp,
    ecmascript,
    go,
    java,
    kotlin,
    php,
    python,
    ruby,
    rust,
    swift,
}

/// Everything that a language's folder needs.
pub(crate) mod prelude {
    pub(crate) use std::borrow::Cow;

    pub(crate) use super::interface::{
        BareMembers, ExtensionFunctions, Grammar, Language, Mention, Placed, Scoping, Syntax,
        Target,
    };
    pub(crate) use crate::extract::{Definition, Node, Outline, Shape, Term};
    pub(crate) use crate::facts::{COMPUTED_PATH, Kind, Reach, RoutingKind, Visibility};
    pub(crate) use crate::paths;
    pub(crate) use crate::project::Project;
    pub(crate) use crate::report::ProcessType;
}

/// A language, and which of its grammars a file needs.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub language: &'static dyn Language,
    pub grammar: &'static Grammar,
}

impl Dialect {
    pub(crate) fn of(path: &str) -> Option<Self> {
        let (extension, file_name) = (paths::extension(path), paths::file_name(path));
        LANGUAGES.iter().find_map(|&language| {
            let mut grammars = language.grammars().iter();
            let grammar = grammars.find(|grammar| {
                grammar.extensions.contains(&extension) || grammar.file_names.contains(&file_name)
            })?;
            Some(Self { language, grammar })
        })
    }

    pub(crate) fn is_component(self) -> bool {
        self.grammar.lower_component.is_some()
    }

    /// A file's text as the grammar is to read it.
    pub(crate) fn lowered(self, source: &str) -> Cow<'_, str> {
        self.grammar.lower_component.map_or(source.into(), |lower| lower(source).into())
    }
}

pub(crate) fn families() -> impl Iterator<Item = &'static str> {
    BTreeSet::from_iter(LANGUAGES.iter().map(|language| language.family())).into_iter()
}

/// Whether a file is in a language that the engine reads.
pub fn is_source_file(path: &str) -> bool {
    Dialect::of(path).is_some()
}
