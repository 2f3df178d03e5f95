//! The files of `fixtures/fortnight`, whose README explains the fields.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::harness::{DAY, HOUR};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/fortnight");
const REPOS: [&str; 7] =
    ["shop", "catalog", "orders", "notifier", "payments", "inventory", "gitops"];

pub(super) const DAYS: i64 = 14;

/// Minutes since the first day began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub(super) struct Minute(pub(super) i64);

impl From<String> for Minute {
    fn from(text: String) -> Self {
        let parts: Vec<i64> = text.split([' ', ':']).map(|part| part.parse().unwrap()).collect();
        Self((parts[0] - 1) * DAY + parts[1] * HOUR + parts[2])
    }
}

impl Minute {
    pub(super) fn plus(self, minutes: i64) -> Self {
        Self(self.0 + minutes)
    }

    /// The harness counts back from a noon, which is here that of the day after the last.
    pub(super) fn ago(self) -> i64 {
        DAYS * DAY + 12 * HOUR - self.0
    }
}

#[derive(Deserialize)]
pub(super) struct Company {
    pub(super) config_repo: String,
    pub(super) fields: Vec<String>,
    pub(super) flag_endings: Vec<String>,
    #[serde(rename = "service")]
    pub(super) services: BTreeMap<String, Service>,
    #[serde(rename = "code")]
    pub(super) code_templates: Vec<Template>,
    #[serde(rename = "config")]
    pub(super) config_templates: Vec<Template>,
    #[serde(rename = "rule")]
    pub(super) rules: BTreeMap<String, Rule>,
    #[serde(rename = "outage")]
    pub(super) outages: Vec<Outage>,
    #[serde(skip)]
    pub(super) repos: Vec<FirstTree>,
}

impl Company {
    pub(super) fn load() -> Self {
        let company: Self = read(&["company", "routine", "rules", "week-1", "week-2"]);
        Self {
            repos: REPOS.map(|name| read::<FirstTree>(&[&format!("repos/{name}")])).into(),
            ..company
        }
    }
}

/// Reads several files as one document.
fn read<T: DeserializeOwned>(names: &[&str]) -> T {
    let texts = names.iter().map(|name| fs::read_to_string(format!("{FOLDER}/{name}.toml")));
    toml::from_str(&texts.map(Result::unwrap).collect::<String>()).unwrap()
}

pub(super) fn config_folder(service: &str) -> String {
    format!("services/{service}")
}

/// Replaces each `{{name}}`.
pub(super) fn fill(text: &str, mut value: impl FnMut(&str) -> String) -> String {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap().to_owned();
    for part in parts {
        let (name, rest) = part.split_once("}}").unwrap();
        filled.push_str(&value(name));
        filled.push_str(rest);
    }
    filled
}

#[derive(Deserialize)]
pub(super) struct Service {
    pub(super) repo: String,
    pub(super) root: Option<String>,
    pub(super) namespace: String,
    pub(super) workload: String,
    #[serde(default)]
    pub(super) calls: Vec<String>,
    pub(super) share: usize,
    pub(super) topics: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct FirstTree {
    pub(super) name: String,
    pub(super) last_number: u64,
    pub(super) files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct Template {
    #[serde(default)]
    pub(super) services: Vec<String>,
    pub(super) title: String,
    pub(super) file: Option<String>,
    pub(super) after: Option<String>,
    pub(super) raise: Option<String>,
    #[serde(default)]
    pub(super) text: String,
}

#[derive(Deserialize)]
pub(super) struct Rule {
    pub(super) query: String,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) summary: String,
    pub(super) description: String,
}

#[derive(Deserialize)]
pub(super) struct Outage {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) deploys: Vec<Deploy>,
    pub(super) alerts: Vec<Alert>,
    #[serde(default)]
    pub(super) flags: Vec<Flag>,
    #[serde(default, rename = "merge")]
    pub(super) merges: Vec<Merge>,
    #[serde(default, rename = "error")]
    pub(super) errors: Vec<ErrorReport>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Deploy {
    pub(super) at: Minute,
    pub(super) service: String,
    #[serde(default)]
    pub(super) how: How,
    pub(super) to: Option<Minute>,
    pub(super) until: Option<Minute>,
    pub(super) environment: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum How {
    #[default]
    Ship,
    Hotfix,
    Stuck,
    Rollback,
}

#[derive(Clone, Deserialize)]
pub(super) struct Flag {
    pub(super) at: Minute,
    pub(super) service: String,
    pub(super) id: String,
    pub(super) title: String,
    #[serde(default)]
    pub(super) guilty: bool,
}

#[derive(Deserialize)]
pub(super) struct Merge {
    pub(super) at: Minute,
    pub(super) service: String,
    pub(super) title: String,
    pub(super) edits: Vec<[String; 3]>,
    pub(super) reverted: Option<Minute>,
    #[serde(default)]
    pub(super) config: bool,
    #[serde(default)]
    pub(super) guilty: bool,
}

#[derive(Deserialize)]
pub(super) struct Alert {
    pub(super) rule: String,
    pub(super) service: Option<String>,
    pub(super) firing: Vec<Minute>,
    #[serde(default)]
    pub(super) value: String,
    #[serde(default)]
    pub(super) labels: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct ErrorReport {
    pub(super) service: String,
    pub(super) during: [Minute; 2],
    pub(super) title: String,
    pub(super) trace: Option<String>,
}
