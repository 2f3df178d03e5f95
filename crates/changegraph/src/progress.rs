//! Shows on stderr that a long command is getting on. Nothing shows unless that is a terminal.

use std::pin::pin;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::time::timeout;

pub(crate) const REMAPPING: &str = "Giving each service its history";

const TICK: Duration = Duration::from_millis(200);
/// What ends sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);

/// Counts the bytes of a reader or a writer that it wraps, until it is dropped.
pub(crate) fn of_bytes(doing: &'static str, total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => {
            start(doing, total, "{spinner} {msg} {wide_bar} {bytes}/{total_bytes}, {elapsed}")
        }
        None => start(doing, None, "{spinner} {msg}: {bytes}, {elapsed}"),
    }
}

/// For work whose end cannot be foreseen.
pub(crate) async fn during<T>(doing: &'static str, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    if let Ok(done) = timeout(PATIENCE, &mut work).await {
        return done;
    }
    let _spinner = start(doing, None, "{spinner} {msg}, {elapsed}").with_elapsed(PATIENCE);
    work.await
}

fn start(doing: &'static str, total: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(TICK);
    bar
}
