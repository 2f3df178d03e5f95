//! All SQL, behind tenant-scoped transactions.
