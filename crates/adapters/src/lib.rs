//! Verifies and normalizes vendors' webhooks.
