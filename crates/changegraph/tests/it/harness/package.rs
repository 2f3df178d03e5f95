//! An evidence package, as an outside program reads it.

use std::ops::Index;

use serde_json::Value;

pub(crate) struct Package(Value);

impl Package {
    /// Checks what must hold of every package.
    #[track_caller]
    pub(crate) fn new(json: Value) -> Self {
        let package = Self(json);
        let mut previous = f64::MAX;
        for (index, candidate) in package.items("candidates").iter().enumerate() {
            let number = |value: &Value| value.as_f64().unwrap();
            let components = candidate["components"].as_object().unwrap().values().map(number);
            let penalties =
                candidate["penalties"].as_array().unwrap().iter().map(|it| number(&it["points"]));
            let score = number(&candidate["score"]);
            assert_eq!((components.sum::<f64>() - penalties.sum::<f64>()).clamp(0.0, 100.0), score);
            assert_eq!(candidate["rank"], index + 1);
            assert!(score <= previous, "candidates are out of order");
            previous = score;
        }
        for (label, text) in statements(&package.0) {
            assert!(
                ["FACT", "CORRELATION", "HYPOTHESIS", "UNKNOWN"].contains(&label),
                "{text} has no label"
            );
        }
        package
    }

    pub(crate) fn items(&self, key: &str) -> &[Value] {
        self.0[key].as_array().unwrap()
    }

    /// The candidates' pull request numbers, best first. 0 stands for one with none.
    pub(crate) fn ranked(&self) -> Vec<u64> {
        self.items("candidates").iter().map(|it| it["number"].as_u64().unwrap_or(0)).collect()
    }

    #[track_caller]
    pub(crate) fn candidate(&self, number: u64) -> &Value {
        self.find("candidates", number)
    }

    #[track_caller]
    pub(crate) fn penalties(&self, number: u64) -> Vec<&str> {
        self.candidate(number)["penalties"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["reason"].as_str().unwrap())
            .collect()
    }

    #[track_caller]
    pub(crate) fn why_not(&self, number: u64) -> &str {
        self.find("why_not_others", number)["reason"].as_str().unwrap()
    }

    /// Asserts that some statement with this label has this phrase.
    #[track_caller]
    pub(crate) fn assert_says(&self, label: &str, phrase: &str) {
        let all = statements(&self.0);
        assert!(
            all.iter().any(|it| it.0 == label && it.1.contains(phrase)),
            "no {label} says {phrase:?}: {all:#?}"
        );
    }

    #[track_caller]
    fn find(&self, key: &str, number: u64) -> &Value {
        let found = self.items(key).iter().find(|item| item["number"] == number);
        found.unwrap_or_else(|| panic!("#{number} is not in {key}: {:#}", self.0))
    }
}

impl Index<&str> for Package {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        &self.0[key]
    }
}

/// Each object with a `text`, at any depth, as its label and that text.
fn statements(value: &Value) -> Vec<(&str, &str)> {
    match value {
        Value::Array(items) => items.iter().flat_map(statements).collect(),
        Value::Object(fields) => {
            let own = value["text"]
                .as_str()
                .map(|text| (value["label"].as_str().unwrap_or_default(), text));
            own.into_iter().chain(fields.values().flat_map(statements)).collect()
        }
        _ => Vec::new(),
    }
}
