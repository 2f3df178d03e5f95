use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

const PRODUCTION: &str = "production";
const CANARY: &str = "canary";
/// A namespace or a cluster may well have one of these words for another reason.
const AMBIGUOUS_STAGES: [&str; 4] = ["integration", "local", "ci", "loadtest"];

/// The words that name each stage, wherever they stand in a name. The first row that fits decides,
/// so `dev-portal-prod` is production: a lost outage costs more than a needless incident.
const STAGES: &[(&str, &[&str])] = &[
    (PRODUCTION, &["production", "prod", "prd"]),
    ("preproduction", &["preproduction", "preprod", "preprd", "productionlike", "prodlike"]),
    ("nonproduction", &["nonproduction", "nonprod", "nonprd", "notproduction", "notprod"]),
    ("staging", &["staging", "stage", "stag", "stge", "stg"]),
    ("development", &["development", "develop", "devel", "dev"]),
    ("test", &["testing", "test", "tst"]),
    ("loadtest", &["loadtest", "perftest", "perf"]),
    ("acceptance", &["acceptance", "uat"]),
    ("integration", &["integration", "integ", "sit"]),
    ("preview", &["preview", "review", "ephemeral"]),
    ("sandbox", &["sandbox", "sbx"]),
    ("local", &["localhost", "local"]),
    ("qa", &["qa"]),
    ("ci", &["ci"]),
    (PRODUCTION, &["live"]),
];

/// An environment's name, in one spelling for all vendors.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, utoipa::ToSchema)]
pub struct Environment(String);

/// What a name says. `prod-us` has the stage `production` and the place `us`.
struct Meaning {
    stage: Option<&'static str>,
    place: BTreeSet<String>,
}

impl Environment {
    pub fn new(name: &str) -> Self {
        match name.trim().to_lowercase().as_str() {
            "prod" | "prd" => Self::production(),
            other => Self(other.to_owned()),
        }
    }

    pub fn production() -> Self {
        Self(PRODUCTION.to_owned())
    }

    /// The stage that the name of a namespace or a cluster gives away, as `shop-staging` does.
    /// `dev-portal` and `test-runner` give away none.
    pub fn stage_in(name: &str) -> Option<Self> {
        let name = Self::new(name);
        let stage = name.meaning().stage.filter(|stage| !AMBIGUOUS_STAGES.contains(stage))?;
        let ends_with_it = name.0.rsplit(['-', '_', '.']).next().is_some_and(is_stage);
        (ends_with_it || [PRODUCTION, "preproduction", "staging"].contains(&stage))
            .then(|| Self(stage.to_owned()))
    }

    /// Whether a folder or a file is not plainly another stage's, as `values-staging.yaml` and
    /// `envs/dev/main.tf` may be.
    pub fn may_use(&self, path: &str) -> bool {
        Self::stage_of_file(path).is_none_or(|stage| stage.overlaps(self))
    }

    /// The stage that a file's name has, or else the nearest of its folders.
    pub fn stage_of_file(path: &str) -> Option<Self> {
        let without_extension = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        without_extension.rsplit('/').find_map(Self::stage_in)
    }

    /// The environment that a canary is a part of. `None` if this is no canary.
    pub fn beside_canary(&self) -> Option<Self> {
        let parts = Vec::from_iter(self.0.split(|c: char| !c.is_alphanumeric()));
        let rest = Vec::from_iter(parts.iter().copied().filter(|&part| part != CANARY));
        (rest.len() < parts.len())
            .then(|| if rest.is_empty() { Self::production() } else { Self::new(&rest.join("-")) })
    }

    /// Whether both names can mean the same place.
    pub fn overlaps(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        let [own, other] = [self, other].map(|it| it.beside_canary().unwrap_or_else(|| it.clone()));
        own.meaning().distance(&other.meaning()).is_some()
            || other.meaning().distance(&own.meaning()).is_some()
    }

    /// Two names that can mean the same place have the same stage.
    pub fn stage(&self) -> &'static str {
        self.meaning().stage.unwrap_or(PRODUCTION)
    }

    /// A name that we do not recognize, such as `eu-west`, may well be production.
    pub fn is_known_non_production(&self) -> bool {
        self.stage() != PRODUCTION
    }

    /// Whether a failure here opens an incident. `configured` are the operator's exceptions.
    pub fn is_watched(&self, configured: &[Self]) -> bool {
        !self.is_known_non_production() || configured.contains(self)
    }

    /// Those of `names` that a failure in this environment most likely means: this name, else
    /// another spelling of it, else names that say more or less of the place.
    pub fn closest<'a>(&self, names: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let own = self.meaning();
        let fitting: Vec<_> = (names.into_iter())
            .filter_map(|name| Some(((name != self, own.distance(&name.meaning())?), name)))
            .collect();
        let least = fitting.iter().map(|(distance, _)| distance).min();
        let closest = fitting.iter().filter(|(distance, _)| Some(distance) == least);
        closest.map(|&(_, name)| name.clone()).collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn meaning(&self) -> Meaning {
        let mut place = self.words();
        let row = STAGES.iter().find(|(_, words)| words.iter().any(|&it| place.contains(it)));
        place.retain(|word| row.is_none_or(|(_, words)| !words.contains(&word.as_str())));
        Meaning { stage: row.map(|&(stage, _)| stage), place }
    }

    /// Its runs of letters and of digits. `pre-prod` is one word.
    fn words(&self) -> BTreeSet<String> {
        let characters: Vec<_> = self.0.chars().collect();
        let kind = |c: &char| (c.is_alphabetic(), c.is_numeric());
        let mut words = Vec::<String>::new();
        for run in characters.chunk_by(|a, b| kind(a) == kind(b)) {
            let word = String::from_iter(run);
            match words.last_mut() {
                _ if !run[0].is_alphanumeric() => {}
                Some(last) if is_stage(&format!("{last}{word}")) => last.push_str(&word),
                // `pr-123` is a pull request's preview, while `pr` alone may be production.
                Some(last) if last == "pr" && run[0].is_numeric() => {
                    words.extend(["preview".to_owned(), word]);
                }
                _ => words.push(word),
            }
        }
        words.into_iter().collect()
    }
}

impl Meaning {
    /// Less is closer. `None` when `other` is somewhere else.
    fn distance(&self, other: &Self) -> Option<impl Ord + use<>> {
        let shared = self.place.intersection(&other.place).count();
        let is_same_stage = self.stage.unwrap_or(PRODUCTION) == other.stage.unwrap_or(PRODUCTION);
        let is_nested = shared == self.place.len().min(other.place.len());
        // A name with no stage, such as `docs-pages`, counts only where the failure names it too.
        let is_related = other.stage.is_some() || shared > 0 || self.place == other.place;
        let hints_at_another_stage = other.place.iter().any(|word| is_stage(word));
        (is_same_stage && is_nested && is_related)
            .then(|| (Reverse(shared), self.place != other.place, hints_at_another_stage))
    }
}

fn is_stage(word: &str) -> bool {
    STAGES.iter().any(|(_, words)| words.contains(&word))
}

impl From<String> for Environment {
    fn from(name: String) -> Self {
        Self::new(&name)
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_production_are_one() {
        for name in ["Production", " prod "] {
            assert_eq!(Environment::new(name), Environment::production(), "{name}");
        }
    }

    #[test]
    fn a_whole_word_marks_non_production_unless_another_says_production() {
        let ignored = "web-preview staging-2 eu_dev stg stg2 eu.stg pre-prod PreProd pre_production \
                       non-prod us-nonprod non-production prod-like load-test pr-123 live-test uat";
        for name in ignored.split(' ') {
            assert!(Environment::new(name).is_known_non_production(), "{name}");
        }
        let watched = "production dev-portal-prod prod-local-zone production-ci prd_test_lab prod2 \
                       eu-west latest devices live canary pr on-prem-prod";
        for name in watched.split(' ') {
            assert!(!Environment::new(name).is_known_non_production(), "{name}");
        }
    }

    #[test]
    fn a_failure_means_its_own_name_and_else_the_closest_that_do_not_contradict_it() {
        for (failing, known, meant) in [
            ("production", "production production-us", "production"),
            ("prod-us", "production-us prod-us production", "prod-us"),
            ("prod-us", "production production-us production-eu", "production-us"),
            ("us_prod", "production-us", "production-us"),
            ("production", "production-us staging pre-prod", "production-us"),
            ("production", "production-us prod-eu prod-preview", "production-us prod-eu"),
            ("production", "live production-us", "live"),
            ("production-us", "production production-eu", "production"),
            ("prod-us-east-1", "production production-us", "production-us"),
            ("eu-west", "production-eu-west production-us", "production-eu-west"),
            ("production-eu-west", "eu-west", "eu-west"),
            ("stg", "staging production", "staging"),
            ("production-eu", "production-us", ""),
            ("prod-us-east-1", "prod-us-east-2", ""),
            ("production", "docs-pages staging-us", ""),
            ("staging", "production dev", ""),
        ] {
            let known: Vec<_> = known.split(' ').map(Environment::new).collect();
            let closest = Environment::new(failing).closest(&known);
            let names: Vec<_> = closest.iter().map(Environment::as_str).collect();
            assert_eq!(names.join(" "), meant, "{failing}");
        }
    }
}
