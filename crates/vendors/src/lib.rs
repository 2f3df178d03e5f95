//! Clients for the APIs of GitHub, Sentry and Vercel, for notifications and for MCP servers.
//! Nothing here knows SQL.
//!
//! Every call goes through [`http`], the one policy for all outbound requests. Lists are read a
//! [`Page`] at a time, and a [`Cursor`] can be stored and taken up later.

mod check;
mod error;
pub mod github;
pub mod http;
pub mod mcp;
mod page;
pub mod receiver;
pub mod sentry;
pub mod vercel;

pub use check::Finding;
pub use error::{Error, Optional, Result};
pub use page::{Cursor, Page};
