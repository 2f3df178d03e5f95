//! Finds the code that a symptom points at, once for each incident.

mod endpoint;
mod frame_lines;
mod frame_order;
pub(crate) mod frames;
mod from_text;
mod statements;
mod symbols;
mod terms;

use std::collections::{BTreeSet, HashMap, HashSet};

use changegraph_domain::Symptom;
use changegraph_domain::snapshot::LocatedFrame;
use changegraph_git::{Result, Tree};
use changegraph_lockfiles::Installed;
pub(crate) use endpoint::{Served, step};
use frames::{Listing, locate};
pub(crate) use symbols::{Symbols, lines_of};
pub(crate) use terms::Terms;

use crate::Request;
use crate::facts::{CommitFacts, Contents, Tip};

/// A symptom, and what it located in the failing commit.
pub(crate) struct Located<'a> {
    pub(crate) symptom: Symptom<'a>,
    /// The service's folder.
    pub(crate) root: Option<&'a str>,
    pub(crate) tree: &'a Tree,
    pub(crate) frames: Vec<LocatedFrame>,
    /// The installed packages among the frames.
    pub(crate) packages: Vec<Installed>,
    /// The names on the lines nearest to the crash.
    pub(crate) names: BTreeSet<String>,
    pub(crate) symbols: Symbols<'a>,
    /// The files on the stack and those that its functions use.
    watched: HashSet<String>,
    /// What each file that was renamed is called in the failing commit.
    renames: HashMap<String, String>,
}

impl<'a> Located<'a> {
    /// `history` is oldest first.
    pub(crate) fn find(
        request: &Request<'a>,
        (tree, symbols): (&'a Tree, Symbols<'a>),
        history: &[CommitFacts],
        contents: &mut Contents,
    ) -> Result<Self> {
        let listing = Listing::complete(tree.files.keys().map(String::as_str));
        let dart_packages = frames::dart::packages(request, tree, contents)?;
        let listing = listing.with_submodules(&tree.submodules).with_dart_packages(dart_packages);
        let (mut frames, packages) = locate(request, &listing);
        frame_lines::settle_by_function(&mut frames, tree, contents)?;
        if let Some(later) = contents.git.present(request.baseline.failing.observed_in)?.first() {
            let later = Tip::read(Some(later), &contents.git)?;
            frame_lines::carry_back(&mut frames, &later.tree, tree, contents)?;
        }
        from_text::add(&mut frames, request, &listing, &symbols, contents)?;
        let files = || history.iter().rev().flat_map(|commit| &commit.files);
        symbols
            .add_surroundings(&mut frames, &Vec::from_iter(files().map(|file| file.path.as_str())));
        if request.incident.failure.is_order_guessed {
            frame_order::settle(&mut frames, &request.incident.failure, tree, contents)?;
        }
        let names = frame_lines::read_lines(&mut frames, tree, contents)?;

        let used = frames.iter().flat_map(|frame| &frame.uses).map(|used| used.path.as_str());
        let watched = stack_paths(&frames).into_iter().chain(used).map(str::to_owned).collect();
        let mut renames = HashMap::<String, String>::new();
        for file in files() {
            if let Some(old) =
                file.renamed_from.as_ref().filter(|old| !tree.files.contains_key(*old))
            {
                renames.insert(old.clone(), renames.get(&file.path).unwrap_or(&file.path).clone());
            }
        }
        let (symptom, root) = (request.incident.symptom(), request.root());
        Ok(Self { symptom, root, tree, frames, packages, names, symbols, watched, renames })
    }

    /// What `path` is called in the failing commit.
    pub(crate) fn renamed_to<'p>(&'p self, path: &'p str) -> &'p str {
        self.renames.get(path).map_or(path, String::as_str)
    }

    /// The same, if the stack has or uses that file.
    pub(crate) fn path_at_tip(&self, path: &str) -> Option<&str> {
        self.watched.get(self.renamed_to(path)).map(String::as_str)
    }
}

pub(crate) fn stack_paths(frames: &[LocatedFrame]) -> BTreeSet<&str> {
    frames.iter().filter_map(LocatedFrame::path).collect()
}

/// Letters without case part words, since Chinese and Japanese put no space around a name.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_inside =
        |c: char| c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit() || c == '_';
    text.split(move |c| !is_inside(c)).filter(|word| {
        (3..=64).contains(&word.len()) && !word.starts_with(|c: char| c.is_ascii_digit())
    })
}
