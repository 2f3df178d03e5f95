use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ShaPrefix;

/// What an engineer found to be behind an incident.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The commit that landed, or any commit of its pull request.
    Sha(ShaPrefix),
    /// A change with no commit, by the ID that its source gave it.
    Change(String),
    /// No change of the team's, as in a provider's outage.
    None,
}

impl Cause {
    pub fn sha(&self) -> Option<&ShaPrefix> {
        if let Self::Sha(sha) = self { Some(sha) } else { None }
    }

    pub fn change(&self) -> Option<&str> {
        if let Self::Change(id) = self { Some(id) } else { None }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha(sha) => write!(f, "commit {}", sha.as_str()),
            Self::Change(id) => write!(f, "change {id}"),
            Self::None => f.write_str("no change"),
        }
    }
}
