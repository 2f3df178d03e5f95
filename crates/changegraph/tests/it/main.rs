//! Drives the real binary against a real Postgres and real git repositories.

// A failed `unwrap` in a helper is a failed test, as it is in the test itself.
#![allow(clippy::unwrap_used)]

mod alertmanager;
mod api;
mod apply;
mod causes;
mod completions;
mod demo;
mod detect_changes;
mod doctor;
mod events;
mod faults;
mod github_app;
mod grafana;
mod harness;
mod health;
mod impact;
mod incidents;
mod ingest;
mod limits;
mod mcp;
mod missing_pieces;
mod notifications;
mod operations;
mod operator;
mod order;
mod outages;
mod pages;
mod public_payloads;
mod ranking;
mod replay;
mod report;
mod roles;
mod secrets;
mod send;
mod sources;
mod sync;
mod tenants;
mod tutorial;
mod webhooks;
mod why;
mod workflows;
