//! Failures that print no stack, but name their place in their one line.

use changegraph_domain::Exception;

use super::{exception, frame, php};
use crate::pattern::{group, regex};

/// Root cause first.
pub(crate) fn read(text: &str) -> Option<Vec<Exception>> {
    monolog(text).or_else(|| Some(vec![php_error(text).or_else(|| c_assertion(text))?]))
}

/// Monolog leaves stacks out unless it is asked for them.
fn monolog(text: &str) -> Option<Vec<Exception>> {
    let (_, chain) = text.split_once(r#"":"[object] "#)?;
    let chain = &chain[..=chain.find(")\"}").or_else(|| chain.find(")\","))?];
    chain.rsplit(r"\n[previous exception] [object] ").map(php::read_header).collect()
}

fn php_error(text: &str) -> Option<Exception> {
    let error = regex!(r"(Fatal error|Parse error|Warning): +(.*) in (.+\.php) on line (\d+)");
    let it = error.captures(text)?;
    let frames = vec![frame(group(&it, 3), group(&it, 4), "")];
    Some(Exception { frames, ..exception(group(&it, 1), group(&it, 2)) })
}

fn c_assertion(text: &str) -> Option<Exception> {
    let it = regex!(r"(\S+):(\d+): (.+): (Assertion .* failed)\.$").captures(text)?;
    let frames = vec![frame(group(&it, 1), group(&it, 2), group(&it, 3))];
    Some(Exception { frames, ..exception("", group(&it, 4)) })
}
