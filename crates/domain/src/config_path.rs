use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{ParseError, RepoName, path_inside, service_root};

/// A folder that configures a service, written `OWNER/NAME:DIR`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigPath {
    pub repo: RepoName,
    /// `None` for the whole repository.
    pub folder: Option<String>,
}

impl ConfigPath {
    pub fn holds(&self, path: &str) -> bool {
        self.folder
            .as_ref()
            .is_none_or(|folder| path == folder || path_inside(path, folder).is_some())
    }
}

impl FromStr for ConfigPath {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (repo, folder) = text.split_once(':').unwrap_or((text, ""));
        let repo = repo.parse().map_err(|_| ParseError::new(text, "OWNER/NAME:DIR"))?;
        Ok(Self { repo, folder: service_root(folder)? })
    }
}

impl fmt::Display for ConfigPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.folder {
            Some(folder) => write!(f, "{}:{folder}", self.repo),
            None => self.repo.fmt(f),
        }
    }
}

impl Serialize for ConfigPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
