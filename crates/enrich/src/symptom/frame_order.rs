//! Which end of a stack threw, where its text did not say. A caller's line names what it calls.

use changegraph_domain::Failure;
use changegraph_domain::snapshot::LocatedFrame;
use changegraph_git::{Result, Tree};

use crate::facts::Contents;

/// A call of one of these names the class.
const CONSTRUCTORS: [&str; 6] =
    ["__init__", "initialize", "constructor", "__construct", "<init>", "new"];

/// What the code says of one frame.
#[derive(Default)]
struct Site {
    path: String,
    function: Option<String>,
    /// It is known to be in no class, so `order.save()` is no call of it.
    is_free: bool,
    line: String,
    /// Its whole function, for a line that has moved.
    body: String,
}

/// Turns each stack in which more calls lead away from the supposed crash than toward it. With
/// neither a call nor a message to go by, both ends count as the crash.
pub(super) fn settle(
    frames: &mut [LocatedFrame],
    failure: &Failure,
    tree: &Tree,
    contents: &mut Contents,
) -> Result<()> {
    let has_message = failure.exceptions.iter().any(|it| it.kind.is_some() || it.message.is_some());
    for stack in frames.chunk_by_mut(|a, b| a.exception == b.exception) {
        let own = stack.iter().filter(|frame| frame.path().is_some());
        let sites = own.map(|frame| Site::of(frame, tree, contents)).collect::<Result<Vec<_>>>()?;
        // The frames begin at the crash.
        let (mut toward, mut away) = (0, 0);
        for pair in sites.windows(2) {
            toward += pair[1].calls(&pair[0]);
            away += pair[0].calls(&pair[1]);
        }
        if away > toward {
            stack.reverse();
        } else if away == toward && !has_message {
            // The scorer takes the first frame of each exception for a crash.
            let far_end = stack.iter_mut().filter(|frame| frame.path().is_some()).skip(1).last();
            far_end.into_iter().for_each(|frame| frame.exception = failure.exceptions.len() + 1);
        }
    }
    Ok(())
}

impl Site {
    fn of(frame: &LocatedFrame, tree: &Tree, contents: &mut Contents) -> Result<Self> {
        let path = frame.path().unwrap_or_default();
        let source = contents.text(tree.files.get(path))?.unwrap_or_default();
        let text = source.text();
        let lines = |first: u32, last: u32| {
            let end = (last as usize).min(text.count());
            String::from_iter(
                text.range((first as usize).saturating_sub(1).min(end)..end)
                    .flat_map(|it| [it, "\n"]),
            )
        };
        let (line, enclosing) = (frame.line.unwrap_or_default(), frame.enclosing.as_ref());
        // A template is called by its file's name.
        let stem = || path.rsplit('/').next()?.trim_start_matches('_').split('.').next();
        let own = enclosing.map(|it| it.name.as_str()).filter(|name| !name.is_empty());
        let function = own.or(frame.function.as_deref()).or_else(stem);
        let mut names = function.into_iter().flat_map(|it| it.rsplit(['.', '#', ':', ' ']));
        Ok(Self {
            path: path.to_lowercase(),
            function: (names.find(|it| !it.is_empty() && !CONSTRUCTORS.contains(it)))
                .map(|it| it.trim_end_matches(['?', '!']).to_owned()),
            // In Ruby, a function at the top is a method of every object.
            is_free: own.is_some_and(|name| !name.contains('.')) && !path.ends_with(".rb"),
            line: lines(line, line),
            body: enclosing.map_or_else(String::new, |it| lines(it.first + 1, it.last)),
        })
    }

    /// How strongly this seems to call `other`.
    fn calls(&self, other: &Self) -> usize {
        let is_named_in = |code| other.function != self.function && other.is_named_in(code);
        2 * usize::from(is_named_in(&self.line)) + usize::from(is_named_in(&self.body))
    }

    fn is_named_in(&self, code: &str) -> bool {
        let chains = code.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        chains.map(|chain| Vec::from_iter(chain.split('.'))).any(|chain| {
            let Some(at) = chain.iter().position(|it| Some(*it) == self.function.as_deref()) else {
                return false;
            };
            // A module or a package may stand before a free function.
            let is_own_module =
                |name: &str| !name.is_empty() && self.path.contains(&name.to_lowercase());
            at == 0 || !self.is_free || is_own_module(chain[at - 1])
        })
    }
}
