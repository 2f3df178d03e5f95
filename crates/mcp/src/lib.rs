//! The MCP server. Every tool only reads, and every answer fits a model's context.

mod fit;
mod http;
mod server;
mod stdio;
mod tools;

pub use http::answer_http;
pub use stdio::{Incidents, Machine, serve_stdio};
pub use tools::checkout::{DetectChangesArgs, ScopeArg, WhyArgs};
