//! What changes have in common with the symptom, apart from the lines of its stack.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::LineEdit;

/// What a change's diff shares with the symptom: one field for each signal that needs git.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClueFacts {
    /// The names in the symptom that its diff has too.
    pub mentions: Vec<Mention>,
    /// The names on the frames' lines that it added a use of, or removed one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub line_names: Vec<Mention>,
    /// `None` when the symptom has no telling word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<SharedWords>,
    /// Its few edits that are nearest to the failing route's handler.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flow_edits: Vec<FlowEdit>,
    /// One for each sort that fits the symptom's nature.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fitting_edits: Vec<FittingEdit>,
    /// What it did to values in configuration files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<SettingChange>,
    /// The column or the table that the failure misses, which its migration drops or renames.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drops: Option<Mention>,
    /// Of a called service's change: the fields that it took away, and that the failing code reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_fields: Vec<Mention>,
    /// A word in its diff by which it bears on the outside cause that the symptom describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Mention>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SettingChange {
    pub path: String,
    /// With the keys above it: `resources.limits.memory`.
    pub key: String,
    /// Null for one that was added. A secret's value is `(secret)`.
    pub before: Option<String>,
    /// Null for one that was removed.
    pub after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub word: String,
    /// A file whose changed lines, or whose name, has it: a migration or a configuration, if any is.
    pub path: String,
}

/// How often each part of a change has the symptom's words. Tests, docs and translations are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedWords {
    /// Its own, and those of its commits.
    pub title: WordCounts,
    pub message: WordCounts,
    pub paths: WordCounts,
    pub lines: WordCounts,
    /// Words that stand side by side in both, such as `clone address`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pairs: BTreeSet<String>,
    /// The few edits that, with the lines around them, have the most different words. By `path:line`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub passages: BTreeMap<String, WordCounts>,
    /// The same, of the whole files that it changed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, WordCounts>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordCounts {
    /// Of all its words.
    pub length: u32,
    /// By the symptom's own spelling.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<String, u32>,
}

/// The route or the job that failed, and the code that handles it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    /// As the symptom names it.
    pub route: String,
    pub handler: FlowStep,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FlowStep {
    pub name: String,
    pub path: String,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowEdit {
    /// From the handler down to the symbol that has the edit.
    pub steps: Vec<FlowStep>,
    pub edit: LineEdit,
    /// How many other entry points reach that symbol. `None` when they are very many.
    pub other_flows: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FittingEdit {
    pub sort: EditSort,
    pub path: String,
    /// In the change's own version of the file.
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::AsRefStr)]
#[serde(rename_all = "snake_case")]
pub enum EditSort {
    QueryInLoop,
    RemovedLimit,
    RemovedIndex,
    RemovedCache,
    /// A timeout, a pool's size, a TTL or a count of retries.
    ChangedCapacity,
    GrowingCollection,
    AddedLogging,
    /// A variable without which the program does not start.
    RequiredVariable,
}

/// A line of the failing code that has the key of a flag, a variable or a setting which changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyUse {
    pub key: String,
    pub path: String,
    pub line: u32,
    pub place: KeyPlace,
}

/// From near to far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyPlace {
    CrashingLine,
    FrameFunction,
    Flow,
}

impl WordCounts {
    pub fn add(&mut self, other: &Self) {
        self.length = self.length.saturating_add(other.length);
        for (word, &count) in &other.counts {
            let sum = self.counts.entry(word.clone()).or_default();
            *sum = sum.saturating_add(count);
        }
    }
}

impl SettingChange {
    /// Its own key, without those above it.
    pub fn name(&self) -> &str {
        self.key.rsplit('.').next().unwrap_or_default()
    }
}

/// `changed replicas from 4 to 2`
impl fmt::Display for SettingChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, before, after, .. } = self;
        match (before, after) {
            (Some(before), Some(after)) if before == after => {
                write!(f, "changed {key}, which may be a secret")
            }
            (Some(before), Some(after)) => write!(f, "changed {key} from {before} to {after}"),
            (Some(before), None) => write!(f, "removed {key}, which was {before}"),
            (None, after) => write!(f, "added {key}, as {}", after.as_deref().unwrap_or_default()),
        }
    }
}
