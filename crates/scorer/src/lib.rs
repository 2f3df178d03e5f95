//! Ranks the changes in a snapshot.
