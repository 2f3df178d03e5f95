//! The prefixes that routers, and the mounting of one router on another, put before a route's path.

use super::pattern::Pattern;
use crate::facts::{ExprId, Reference, Routing, RoutingKind, Usage};
use crate::project::{FileId, SymbolId};
use crate::resolve::{Resolver, Value, Values};

/// A chain of calls may begin this many lines above the route that it adds.
const LONGEST_CHAIN_LINES: u32 = 10;
const MOST_PREFIXES: usize = 16;

/// Where a route or a mount is written.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub within: SymbolId,
    pub line: u32,
}

struct Mount<'a> {
    kind: RoutingKind,
    prefix: &'a str,
    /// A router, a function that adds routes, or a file of them.
    target: Value,
    site: Site,
}

pub(super) struct Mounts<'a, 'p> {
    resolver: &'a Resolver<'p>,
    mounts: Vec<Mount<'a>>,
}

impl Site {
    pub(super) fn of(file: FileId, routing: &Routing) -> Self {
        Self { within: file.symbol(routing.from), line: routing.line }
    }

    /// What an expression that is written here points at.
    pub(super) fn targets(self, resolver: &Resolver<'_>, expr: ExprId) -> Values {
        let (from, line, usage) = (self.within.index, self.line, Usage::Read);
        resolver.targets(
            self.within.file,
            &Reference { from, line, expr, usage, call_form: None, arguments: None },
        )
    }
}

impl<'a, 'p> Mounts<'a, 'p> {
    /// Reads the mounts in `files`. Each file that is mounted is added to them, and read too.
    pub(super) fn read(resolver: &'a Resolver<'p>, files: &mut Vec<FileId>) -> Self {
        let mut mounts = Vec::new();
        let mut next = 0;
        while let Some(&file) = files.get(next) {
            next += 1;
            let facts = resolver.project.facts(file);
            for routing in facts
                .routing
                .iter()
                .filter(|it| matches!(it.kind, RoutingKind::Mount | RoutingKind::Prefix))
            {
                let site = Site::of(file, routing);
                for target in site.targets(resolver, routing.target) {
                    let home = match target {
                        Value::Symbol(id) => id.file,
                        Value::File(file) => file,
                        _ => continue,
                    };
                    files.extend((!files.contains(&home)).then_some(home));
                    mounts.push(Mount {
                        kind: routing.kind,
                        prefix: &facts[routing.path],
                        target,
                        site,
                    });
                }
            }
        }
        Self { resolver, mounts }
    }

    /// A router that is mounted for a request may get its routes in the files beside it, as Flask's blueprints do.
    pub(super) fn neighbours_of_routers(&self, request: &Pattern) -> Vec<FileId> {
        let project = &self.resolver.project;
        let is_asked_for = |it: &&Mount<'_>| {
            Pattern::new(it.prefix)
                .fixed()
                .last()
                .is_some_and(|last| request.fixed().any(|it| it == last))
        };
        let routers = self.mounts.iter().filter(is_asked_for).filter_map(|it| it.target.symbol());
        let neighbours = routers.filter_map(|router| {
            let folder = project.path(router.file).strip_suffix("/__init__.py")?;
            let files = project.under(folder).filter_map(|path| project.find(path));
            Some(files.filter(move |&file| project.may_mention(file, project.name(router))))
        });
        neighbours.flatten().collect()
    }

    /// Each prefix under which what is written at `site` is served. There is at least one.
    pub(super) fn prefixes(&self, site: Site) -> Vec<String> {
        self.prefixes_apart_from(site, &mut Vec::new())
    }

    /// `passed` are the mounts on the way here, which a cycle would meet again.
    fn prefixes_apart_from(&self, site: Site, passed: &mut Vec<usize>) -> Vec<String> {
        let holders = self.holders(site);
        let of = |holder: &Value, kind: RoutingKind| {
            let all = self.mounts.iter().enumerate();
            Vec::from_iter(all.filter(|(_, it)| it.kind == kind && it.target == *holder))
        };
        let own = holders.iter().find_map(|holder| of(holder, RoutingKind::Prefix).pop());
        let own = own.map_or("", |(_, mount)| mount.prefix);
        let mounted = holders.iter().map(|holder| of(holder, RoutingKind::Mount));
        let mut prefixes = Vec::new();
        for (index, mount) in mounted.into_iter().find(|it| !it.is_empty()).unwrap_or_default() {
            if !passed.contains(&index) && prefixes.len() < MOST_PREFIXES {
                passed.push(index);
                let outer = self.prefixes_apart_from(mount.site, passed);
                prefixes
                    .extend(outer.iter().map(|outer| format!("{outer}/{}/{own}", mount.prefix)));
            }
        }
        if prefixes.is_empty() { vec![own.to_owned()] } else { prefixes }
    }

    /// What may be mounted in a site's place, nearest first: its router, what is around it, its file.
    fn holders(&self, Site { within, line }: Site) -> Vec<Value> {
        let (file, facts) = (within.file, self.resolver.project.facts(within.file));
        let parent = facts.symbol(within.index).parent;
        let references =
            facts.references_from(within.index).iter().chain(facts.references_from(parent));
        let receivers = references.filter(|it| {
            it.usage == Usage::Qualifier
                && line.checked_sub(it.line).is_some_and(|above| above <= LONGEST_CHAIN_LINES)
        });
        let receivers = Vec::from_iter(receivers);
        let nearest = receivers.iter().map(|it| it.line).max();
        let routers = (receivers.iter().filter(|it| Some(it.line) == nearest))
            .flat_map(|it| self.resolver.targets(file, it))
            .filter(|value| value.symbol().is_some());
        let around = facts.outward(within.index).map(|index| Value::Symbol(file.symbol(index)));
        routers.chain(around).chain([Value::File(file)]).collect()
    }
}
