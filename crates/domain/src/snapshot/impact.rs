//! The gist of a change report. Its keys and values are the report's own.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a change did to the code's symbols and flows. It explains a rank, and never moves one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    /// `none`, `low`, `medium`, `high` or `critical`, as `detect-changes` would have said.
    pub risk_level: String,
    pub risk_score: usize,
    pub changed_count: usize,
    pub affected_count: usize,
    /// Some callers could not be resolved, or some files not analyzed.
    pub lower_bound: bool,
    /// The first 20, starting with those in files on the stack.
    pub changed_symbols: Vec<ChangedSymbol>,
    /// The first 20.
    pub affected_processes: Vec<AffectedFlow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ChangedSymbol {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(rename = "filePath")]
    pub path: String,
    /// `Added`, `Modified` or `Deleted`.
    pub change_type: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AffectedFlow {
    pub name: String,
    pub process_type: String,
}
