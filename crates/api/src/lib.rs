//! The webhook routes and the read-only API.
