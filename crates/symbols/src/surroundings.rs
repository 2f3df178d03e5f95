//! The code around one line, for comparing a stack frame with a change.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::text::decode_lossy;

use crate::facts::{Closure, FILE_SYMBOL, Facts, Kind, SymbolIndex, Usage};
use crate::project::{FileId, Project, SymbolId};
use crate::resolve::{Resolver, Value};

/// A name that is all over a project would have most of it parsed, and says little about one line.
pub(crate) const WIDEST_SEARCH: usize = 8;
/// A longer function that has others inside it is mostly a wrapper around those.
const LONGEST_WHOLE_FUNCTION: u32 = 60;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Surroundings {
    /// `None` for a line in the value of a constant or a variable.
    pub function: Option<Place>,
    /// What the function or the value calls and reads, each with the line of its use that is nearest.
    pub uses: Vec<(Place, u32)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: String,
    /// First and last, from 1.
    pub lines: (u32, u32),
    /// Empty for a function that has none.
    pub name: String,
}

impl Place {
    pub(crate) fn of(project: &Project<'_>, id: SymbolId) -> Self {
        Self {
            path: project.path(id.file).to_owned(),
            lines: project.symbol(id).lines,
            name: project.display_name(id),
        }
    }
}

/// The innermost function or value that has `line`.
pub(crate) fn holder(facts: &Facts, line: u32) -> Option<SymbolIndex> {
    // A parent precedes its children.
    let innermost = |is_wanted: fn(Kind) -> bool| {
        facts
            .indices()
            .rfind(|&at| is_wanted(facts.symbol(at).kind) && holds(facts.symbol(at).lines, line))
    };
    // `self.total = …` declares a property, and is still a line of its method.
    let is_property = |at| matches!(facts.symbol(at).kind, Kind::Property | Kind::Field);
    let found = innermost(has_own_body)?;
    Some(is_property(found).then(|| innermost(Kind::is_callable)).flatten().unwrap_or(found))
}

pub(crate) fn of(
    resolver: &Resolver<'_>,
    (path, line): (&str, u32),
    among: &BTreeSet<FileId>,
) -> Option<Surroundings> {
    let project = &resolver.project;
    let file = project.find(path)?;
    let facts = project.parsed(file).ok()?;
    let holder = holder(facts, line);
    let user = file.symbol(holder.unwrap_or(FILE_SYMBOL));
    let place = |id| Place::of(project, id);
    let local = |closure: &Closure| Place {
        path: path.to_owned(),
        lines: closure.lines,
        name: facts[closure.name].to_owned(),
    };

    let outer = holder.map(|_| project.symbol(user));
    let closure = match outer {
        Some(symbol) if symbol.kind.is_callable() && is_whole(symbol.lines) => None,
        _ => closure_around(facts, line),
    };
    let function =
        closure.map(local).or(outer.filter(|it| !it.kind.is_data()).map(|_| place(user)));
    let span = closure.map(|it| it.lines).or(outer.map(|it| it.lines)).unwrap_or((line, line));

    let mut uses: BTreeMap<Place, u32> = BTreeMap::new();
    let mut add = |used: Place, at: u32| {
        let nearest = uses.entry(used).or_insert(at);
        if at.abs_diff(line) < nearest.abs_diff(line) {
            *nearest = at;
        }
    };
    for reference in facts.references_from(user.index) {
        if reference.usage != Usage::Import
            && holds(span, reference.line)
            && resolver.may_lead_to(among, file, reference.expr)
        {
            let values = resolver.evaluate(user, reference.expr);
            (values.iter().filter_map(Value::symbol))
                .filter(|&id| {
                    id != user && among.contains(&id.file) && has_own_body(project.symbol(id).kind)
                })
                .for_each(|id| add(place(id), reference.line));
        }
    }
    if closure.is_some() && among.contains(&file) {
        let source = project.read(file).unwrap_or_default();
        for (called, at) in closures_called(facts, &decode_lossy(&source).0, span) {
            add(local(called), at);
        }
    }
    Some(Surroundings { function, uses: Vec::from_iter(uses) })
}

/// The outermost one that reads as a whole, else the innermost.
fn closure_around(facts: &Facts, line: u32) -> Option<&Closure> {
    // A closure's first line also has the call that it is passed to.
    let around = || facts.closures.iter().filter(|it| it.lines.0 < line && line <= it.lines.1);
    around().find(|it| is_whole(it.lines)).or_else(|| around().next_back())
}

/// The local functions that the lines in `span` call. Of several with one name, the nearest is meant.
fn closures_called<'f>(
    facts: &'f Facts,
    source: &str,
    span: (u32, u32),
) -> Vec<(&'f Closure, u32)> {
    let is_word = |c: char| c.is_alphanumeric() || "_$.".contains(c);
    let mut called = Vec::new();
    for (at, text) in (1..).zip(source.lines()).filter(|&(at, _)| holds(span, at)) {
        let names =
            text.rsplit('(').skip(1).filter_map(|before| before.rsplit(|c| !is_word(c)).next());
        for name in names.filter(|name| !name.is_empty()) {
            let named = facts.closures.iter().filter(|it| &facts[it.name] == name);
            let nearest = named.min_by_key(|it| it.lines.0.abs_diff(at));
            called.extend(nearest.filter(|it| !holds(span, it.lines.0)).map(|it| (it, at)));
        }
    }
    called
}

fn holds((first, last): (u32, u32), line: u32) -> bool {
    (first..=last).contains(&line)
}

fn is_whole((first, last): (u32, u32)) -> bool {
    last - first < LONGEST_WHOLE_FUNCTION
}

/// A class's lines are mostly those of its members, and say little about any one of them.
pub(crate) fn has_own_body(kind: Kind) -> bool {
    kind.is_callable() || kind.is_data() || matches!(kind, Kind::Enum | Kind::Block)
}
