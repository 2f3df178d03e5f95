//! The scenarios that are about git, on real repositories.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod bad_input;
mod cache;
mod layouts;
mod repo;
mod safety;
mod scopes;
