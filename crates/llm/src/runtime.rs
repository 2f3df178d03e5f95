//! Runs typed steps in a line, and records them as Mastra does.

use std::collections::BTreeMap;

use chrono::Utc;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::PartialSchema;

use crate::steps::Context;
use crate::{Failure, Report};

pub(crate) trait Step {
    const ID: &str;
    const DESCRIPTION: &str;
    type Input: Serialize + PartialSchema;
    type Output: Serialize + PartialSchema;

    async fn run(context: &Context<'_>, input: Self::Input) -> Result<Self::Output, Failure>;

    /// In Mastra's form, where a schema is a string.
    fn describe() -> Value {
        json!({
            "id": Self::ID,
            "description": Self::DESCRIPTION,
            "inputSchema": json!(Self::Input::schema()).to_string(),
            "outputSchema": json!(Self::Output::schema()).to_string(),
        })
    }
}

/// How a run ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub outcome: Result<Report, Failure>,
    /// Those that ran, by ID.
    pub steps: BTreeMap<String, Value>,
}

impl From<Result<Report, Failure>> for Record {
    /// For a run that was settled before its first step.
    fn from(outcome: Result<Report, Failure>) -> Self {
        Self { outcome, steps: BTreeMap::new() }
    }
}

pub(crate) struct Execution<'a> {
    context: Context<'a>,
    steps: BTreeMap<String, Value>,
}

impl<'a> Execution<'a> {
    pub(crate) fn new(context: Context<'a>) -> Self {
        Self { context, steps: BTreeMap::new() }
    }

    pub(crate) async fn step<S: Step>(&mut self, input: S::Input) -> Result<S::Output, Failure> {
        let mut record = json!({ "payload": input, "startedAt": Utc::now().timestamp_millis() });
        let outcome = S::run(&self.context, input).await;
        let (status, key, value) = match &outcome {
            Ok(output) => ("success", "output", json!(output)),
            Err(failure) => ("failed", "error", json!(failure)),
        };
        record["status"] = status.into();
        record[key] = value;
        record["endedAt"] = Utc::now().timestamp_millis().into();
        self.steps.insert(S::ID.to_owned(), record);
        outcome
    }

    pub(crate) fn end(self, outcome: Result<Report, Failure>) -> Record {
        Record { outcome, steps: self.steps }
    }
}
