//! Reads revisions, blobs and hunks, and keeps mirrors.
