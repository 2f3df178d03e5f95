use serde::{Deserialize, Serialize};

/// How sure a ranking is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// One candidate stands out.
    Likely,
    /// Several candidates could be the cause, or one could on thin evidence.
    Plausible,
    /// The data is complete enough to say that no recorded change comes near the failure.
    NoChangeExplains,
    /// Too much is missing to say either way.
    InsufficientData,
}
