//! Typed IDs, graph events and the snapshot.
