//! Reads what a change does to settings, variables, dependencies and a database's schema.
//! Nothing here does I/O.
//!
//! A change report lists the hazards that [`find`] gives. A ranking asks the same readers whether a
//! change explains a failure.

mod dependencies;
mod hazard;
mod limits;
mod manifests;
mod migrations;
mod outline;
mod pattern;
mod quantity;
mod settings;
mod settings_files;
mod variables;

pub use hazard::{Hazard, HazardKind, is_allowed_in};
pub use migrations::drops;
pub use outline::{Value, flatten};
pub use quantity::is_lowered;
pub use settings::changed_settings;
pub use settings_files::is_settings_file;

/// Two versions of a project.
pub trait Change {
    /// The paths that differ, in order.
    fn changed_paths(&self) -> &[&str];

    /// Every path of the later version.
    fn paths(&self) -> Vec<&str>;

    /// `None` for a file that is absent, or is not text.
    fn text(&self, side: Side, path: &str) -> Option<String>;

    /// The source files that may have `word`.
    fn sources_with(&self, side: Side, word: &str) -> Vec<&str>;

    /// The changed source files that may read environment variables.
    fn changed_environment_readers(&self) -> Vec<&str>;

    /// The edited constants, and the edited functions that may have a name with one of `words`.
    fn edited_symbols(&self, words: &[&str]) -> Vec<EditedSymbol<'_>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// The text of a declaration in both versions.
pub struct EditedSymbol<'a> {
    pub path: &'a str,
    /// Where `after` begins.
    pub line: u32,
    pub is_constant: bool,
    pub before: String,
    pub after: String,
}

/// The hazards of a change, except for its routes, which only the symbol engine knows.
pub fn find(change: &dyn Change) -> Vec<Hazard> {
    let edits = settings_files::edits(change);
    [
        migrations::hazards(change),
        limits::hazards(change, &edits),
        variables::hazards(change, &edits),
        dependencies::hazards(change),
    ]
    .concat()
}
