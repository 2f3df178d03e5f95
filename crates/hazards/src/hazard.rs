//! An edit that can break production without touching a symbol.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hazard {
    #[serde(rename = "filePath")]
    pub file_path: String,
    /// Counted from 1. For something that was removed, it is a line of the earlier version.
    pub line: u32,
    pub kind: HazardKind,
    /// It loses data or stops the service, and no comment in the change says that this is intended.
    pub destructive: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HazardKind {
    DestructiveMigration,
    LockingMigration,
    LoweredLimit,
    RemovedVariable,
    RequiredVariable,
    MajorVersionBump,
    RemovedRoute,
    RenamedRoute,
}

impl Hazard {
    /// One that is not destructive.
    pub fn new(kind: HazardKind, path: &str, line: u32, reason: String) -> Self {
        Self { file_path: path.to_owned(), line, kind, destructive: false, reason }
    }
}

impl HazardKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::DestructiveMigration => "Destructive migration",
            Self::LockingMigration => "Locking migration",
            Self::LoweredLimit => "Lowered limit",
            Self::RemovedVariable => "Removed variable",
            Self::RequiredVariable => "Newly required variable",
            Self::MajorVersionBump => "Major version bump",
            Self::RemovedRoute => "Removed route",
            Self::RenamedRoute => "Renamed route",
        }
    }
}

/// Whether `text` has the comment by which its author accepts what a change breaks.
pub fn is_allowed_in(text: &str) -> bool {
    allow_comments(text) > 0
}

/// The same for a whole file. A comment that was there before accepted something else.
pub(crate) fn is_newly_allowed(before: &str, after: &str) -> bool {
    allow_comments(after) > allow_comments(before)
}

fn allow_comments(text: &str) -> usize {
    text.matches("changegraph: allow").count() + text.matches("changegraph:allow").count()
}
