//! The ID that ties an answer to the lines that were logged for it.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use tracing::Instrument;
use uuid::Uuid;

const LONGEST: usize = 128;

tokio::task_local! {
    static CURRENT: RequestId;
}

/// Safe to put in a header, a page and a log.
#[derive(Debug, Clone)]
pub struct RequestId(Arc<str>);

impl RequestId {
    /// Counts on from a random start, which spares each request a system call.
    pub fn generate() -> Self {
        static START: LazyLock<(u64, u64)> = LazyLock::new(|| Uuid::new_v4().as_u64_pair());
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let low = START.1.wrapping_add(COUNT.fetch_add(1, Ordering::Relaxed));
        let mut buffer = Uuid::encode_buffer();
        Self(Arc::from(&*Uuid::from_u64_pair(START.0, low).hyphenated().encode_lower(&mut buffer)))
    }

    /// One that a client or a proxy chose, if it is sane.
    pub fn accept(text: &str) -> Option<Self> {
        let is_sane = (1..=LONGEST).contains(&text.len())
            && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.:=+/".contains(&b));
        is_sane.then(|| Self(text.into()))
    }

    /// Of the request that this task serves.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    /// Logs a failure whose cause is not for the client, and returns the ID under which to find it.
    pub fn log_failure(cause: &str) -> Self {
        if let Some(id) = Self::current() {
            tracing::error!("{cause}");
            return id;
        }
        let id = Self::generate();
        tracing::error!(request_id = %id, "{cause}");
        id
    }

    /// Runs `work` as the request with this ID.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        // At this level the span is there whenever anything is logged.
        let span = tracing::error_span!("request", request_id = %self);
        CURRENT.scope(self, work.instrument(span))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
