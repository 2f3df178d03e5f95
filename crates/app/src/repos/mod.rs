//! This process's git mirrors.

pub(crate) mod fetches;
pub(crate) mod impact;
pub(crate) mod mirrors;
mod prepare;
