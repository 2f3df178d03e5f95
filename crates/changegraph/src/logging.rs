//! Logs go to stderr, and every line is scrubbed on its way there.

use std::io::{self, Write};

use changegraph_scrub::scrub;
use tracing_subscriber::EnvFilter;

use crate::config;

const DEFAULT_FILTER: &str = "warn,changegraph=info";

pub(crate) fn init() {
    let filter = EnvFilter::new(config::log_filter().as_deref().unwrap_or(DEFAULT_FILTER));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(false)
        .with_writer(|| ScrubbedStderr)
        .init();
}

struct ScrubbedStderr;

impl Write for ScrubbedStderr {
    /// The subscriber writes each event in one call, so no secret straddles two.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(scrub(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
