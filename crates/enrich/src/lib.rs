//! Turns a repository's history into the code facts of a snapshot.
