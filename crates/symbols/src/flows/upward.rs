//! Walks from the changed symbols up through their callers, by paths of any length.

use changegraph_domain::paths::is_test_file;
use rustc_hash::FxHashMap;

use crate::diff::{Diff, Sides};
use crate::facts::{FILE_SYMBOL, Kind, RoutingKind, Usage};
use crate::project::SymbolId;
use crate::report::{ProcessType, UnresolvedCallers, symbol_id};
use crate::resolve::{Resolver, Use};

/// A symbol of the later tree, or one that only the earlier tree has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Node {
    Present(SymbolId),
    Deleted(SymbolId),
}

/// The changed symbols, first and in the order given, and then everything that reaches them.
#[derive(Default)]
pub(super) struct Graph {
    pub vertices: Vec<Vertex>,
    pub positions: FxHashMap<Node, usize>,
}

pub(super) struct Vertex {
    pub node: Node,
    pub callers: Vec<usize>,
    /// How many other symbols use it in any way.
    pub users: usize,
    /// How it was handed to a framework, if it was.
    pub registration: Option<(ProcessType, String)>,
    pub is_test_code: bool,
    /// How many uses might be its own, and the first of them.
    uncertain: Option<(usize, Use)>,
}

impl Node {
    pub(super) fn locate<'s, 'a>(self, sides: &'s Sides<'a>) -> (&'s Resolver<'a>, SymbolId) {
        match self {
            Self::Present(id) => (&sides.after, id),
            Self::Deleted(id) => (&sides.before, id),
        }
    }

    pub(super) fn path<'a>(self, sides: &Sides<'a>) -> &'a str {
        let (side, id) = self.locate(sides);
        side.project.path(id.file)
    }

    /// Top-level code goes by its file's path.
    pub(super) fn name(self, sides: &Sides<'_>) -> String {
        match self.locate(sides) {
            (_, id) if id.index == FILE_SYMBOL => self.path(sides).to_owned(),
            (side, id) => side.project.display_name(id),
        }
    }

    pub(super) fn id(self, sides: &Sides<'_>) -> String {
        let (side, id) = self.locate(sides);
        symbol_id(&side.project, id)
    }
}

impl Graph {
    pub(super) fn above(sides: &Sides<'_>, diff: &Diff, changed: &[Node]) -> Self {
        let mut graph = Self::default();
        for &node in changed {
            graph.add(sides, node);
        }
        let mut done = 0;
        while done < graph.vertices.len() {
            let level = done..graph.vertices.len();
            let present =
                graph.vertices[level.clone()].iter().filter_map(|vertex| match vertex.node {
                    Node::Present(id) => Some(id),
                    Node::Deleted(_) => None,
                });
            sides.after.prefetch_callers(&present.collect::<Vec<_>>());
            done = level.end;
            level.for_each(|position| graph.expand(sides, diff, position));
        }
        graph
    }

    fn add(&mut self, sides: &Sides<'_>, node: Node) -> usize {
        *self.positions.entry(node).or_insert_with(|| {
            let (side, id) = node.locate(sides);
            let is_test_code = is_test_code(side, id);
            let (callers, users, registration, uncertain) = Default::default();
            self.vertices.push(Vertex {
                node,
                callers,
                users,
                registration,
                is_test_code,
                uncertain,
            });
            self.vertices.len() - 1
        })
    }

    fn expand(&mut self, sides: &Sides<'_>, diff: &Diff, position: usize) {
        let node = self.vertices[position].node;
        let (side, id) = node.locate(sides);
        let found = side.callers(id);
        let as_node = |user: SymbolId| match node {
            Node::Present(_) => Some(Node::Present(user)),
            Node::Deleted(_) => diff.successor(sides, user).map(Node::Present).or_else(|| {
                Some(Node::Deleted(user)).filter(|deleted| self.positions.contains_key(deleted))
            }),
        };
        let (mut users, mut callers, mut registration) = (Vec::new(), Vec::new(), None);
        for used in found.uses.iter().filter(|used| used.reference.usage != Usage::Import) {
            let user = acting_symbol(side, used.user());
            users.extend((user != id).then_some(user));
            callers.extend(guarded_routers(side, used).filter(|&it| it != id).filter_map(as_node));
            match used.reference.usage {
                Usage::Handler(entry) if !is_test_code(side, user) => {
                    let label = &side.project.facts(used.file)[entry.label];
                    registration.get_or_insert((entry.kind, label.to_owned()));
                }
                Usage::Listed => match side.whole_uses(user) {
                    Some(uses) => {
                        let holders = uses.iter().map(|used| acting_symbol(side, used.user()));
                        callers.extend(holders.filter(|&holder| holder != id).filter_map(as_node));
                    }
                    None => callers.extend(as_node(user)),
                },
                _ => callers.extend(as_node(user).filter(|_| user != id)),
            }
        }
        // A class's decorators and bases shape the handlers declared in it.
        let facts = side.project.facts(id.file);
        if facts.symbol(id.index).kind.has_members() {
            let handlers = facts
                .children(id.index)
                .filter(|&at| facts.symbol(at).entry.is_some() || facts.symbol(at).is_test);
            callers.extend(handlers.filter_map(|at| as_node(id.file.symbol(at))));
        }
        users.sort_unstable();
        users.dedup();
        callers.sort_unstable();
        callers.dedup();
        let callers = callers.into_iter().map(|caller| self.add(sides, caller)).collect();
        let vertex = &mut self.vertices[position];
        (vertex.callers, vertex.users, vertex.registration) = (callers, users.len(), registration);
        vertex.uncertain = found.uncertain;
    }

    /// The edges turned downward, by vertex.
    pub(super) fn callees(&self) -> Vec<Vec<usize>> {
        let mut callees = vec![Vec::new(); self.vertices.len()];
        for (position, vertex) in self.vertices.iter().enumerate() {
            vertex.callers.iter().for_each(|&caller| callees[caller].push(position));
        }
        callees
    }

    pub(super) fn unresolved(&self, sides: &Sides<'_>) -> Vec<UnresolvedCallers> {
        let product = self.vertices.iter().filter(|vertex| !vertex.is_test_code);
        let unresolved = product.filter_map(|vertex| {
            let (count, first) = vertex.uncertain?;
            let file_path = vertex.node.locate(sides).0.project.path(first.file).to_owned();
            let symbol = vertex.node.name(sides);
            Some(UnresolvedCallers { symbol, count, file_path, line: first.reference.line })
        });
        unresolved.collect()
    }
}

/// As in FastAPI's `include_router(router, dependencies=[Depends(gate)])`.
fn guarded_routers(side: &Resolver<'_>, used: &Use) -> impl Iterator<Item = SymbolId> {
    let routing = side.project.facts(used.file).routing.iter();
    let guards =
        routing.filter(|it| it.kind == RoutingKind::Guard && it.line == used.reference.line);
    // The application itself is named on that line too.
    let guards = guards.filter(|_| used.reference.usage != Usage::Qualifier);
    guards.flat_map(|it| side.evaluate(used.user(), it.target)).filter_map(|it| it.symbol())
}

/// Code directly in a namespace is the file's top-level code.
fn acting_symbol(side: &Resolver<'_>, id: SymbolId) -> SymbolId {
    if side.project.symbol(id).kind == Kind::Namespace { id.file.top_level() } else { id }
}

fn is_test_code(side: &Resolver<'_>, id: SymbolId) -> bool {
    let (project, facts) = (&side.project, side.project.facts(id.file));
    is_test_file(project.path(id.file))
        || facts.outward(id.index).any(|index| facts.symbol(index).is_test)
}
