use std::fmt;

use serde::{Deserialize, Serialize};

/// Words that mark an environment as not production, wherever they stand in its name.
const NON_PRODUCTION_WORDS: &[&str] = &[
    "ci",
    "dev",
    "develop",
    "development",
    "local",
    "localhost",
    "nonprod",
    "preprod",
    "preview",
    "qa",
    "sandbox",
    "stage",
    "staging",
    "test",
    "testing",
    "uat",
];

/// An environment's name, in one spelling for all vendors.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, utoipa::ToSchema)]
pub struct Environment(String);

impl Environment {
    pub fn new(name: &str) -> Self {
        let name = name.trim().to_lowercase();
        // Sentry's Next.js SDK prefixes Vercel's names through version 10.
        match name.strip_prefix("vercel-").unwrap_or(&name) {
            "prod" | "prd" => Self::production(),
            other => Self(other.to_owned()),
        }
    }

    pub fn production() -> Self {
        Self("production".to_owned())
    }

    /// A name that we do not recognize, such as `eu-west`, may well be production.
    pub fn is_known_non_production(&self) -> bool {
        self.0.split(|c: char| !c.is_alphabetic()).any(|word| NON_PRODUCTION_WORDS.contains(&word))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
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
        for name in ["Production", "vercel-production", " prod "] {
            assert_eq!(Environment::new(name), Environment::production(), "{name}");
        }
    }

    #[test]
    fn only_whole_words_mark_non_production() {
        for name in ["vercel-preview", "staging-2", "eu_dev"] {
            assert!(Environment::new(name).is_known_non_production(), "{name}");
        }
        for name in ["production", "eu-west", "latest", "devices"] {
            assert!(!Environment::new(name).is_known_non_production(), "{name}");
        }
    }
}
