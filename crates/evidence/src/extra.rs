//! Evidence from other MCP servers. It is shown beside a package, and is never in one or in its snapshot.

use changegraph_domain::Time;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::package::Label;

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ExtraEvidence)]
pub struct Extra {
    /// FACT says only that the server gave this answer. UNKNOWN says why there is none.
    pub label: Label,
    pub text: String,
    pub source: Source,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ExtraEvidenceSource)]
pub struct Source {
    /// Its name in the registry.
    pub server: String,
    pub tool: String,
    #[schema(value_type = Object)]
    pub arguments: Map<String, Value>,
    #[schema(value_type = String, format = DateTime)]
    pub asked_at: Time,
}
