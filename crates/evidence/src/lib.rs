//! Builds the evidence package from a snapshot.
