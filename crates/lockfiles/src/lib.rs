//! Reads package versions from lockfiles.
