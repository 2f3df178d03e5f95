//! The routes that the earlier tree serves and the later one does not.

use std::collections::BTreeSet;

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_hazards::{Hazard, HazardKind};

use super::handlers::{MOUNT_WORDS, Registration, registrations};
use super::mounts::Mounts;
use super::pattern::{Pattern, split_verb};
use crate::diff::Sides;
use crate::facts::{COMPUTED_PATH, RoutingKind};
use crate::project::{FileId, SymbolId};
use crate::report::ProcessType;
use crate::resolve::{Resolver, Value};

/// Only with one of these is a file in `pages` or `app` served at its path.
const FILE_ROUTERS: [&str; 7] = [
    "\"next\"",
    "nuxt",
    "\"astro\"",
    "@sveltejs/kit",
    "@remix-run/",
    "@react-router/dev",
    "gatsby",
];
/// Files that wrap a page, and have no URL of their own.
const PAGE_PARTS: [&str; 7] =
    ["layout", "template", "error", "loading", "not-found", "_app", "_document"];

struct Route {
    /// With its prefixes.
    label: String,
    pattern: Pattern,
    registration: Registration,
}

/// `changed` are the paths that differ.
pub(crate) fn removed(sides: &Sides<'_>, changed: &[&str]) -> Vec<Hazard> {
    let Sides { before, after } = sides;
    // Working out prefixes parses other files, and most changes take nothing from a route table.
    let (was, is) = (route_table(before, changed), route_table(after, changed));
    if was.is_subset(&is) && is.difference(&was).all(|(_, text)| !text.starts_with("Prefix")) {
        return Vec::new();
    }
    let (old, new) = (routes(before, changed), routes(after, changed));
    let lacks = |all: &[Route], route: &Route| !all.iter().any(|it| it.replaces(route));
    let added = Vec::from_iter(new.iter().filter(|route| lacks(&old, route)));
    let mut seen = BTreeSet::new();
    let gone = old.iter().filter(|route| {
        !route.registration.is_computed()
            && lacks(&new, route)
            && !route.is_written_anew(&new, sides)
            && !added.iter().any(|it| it.may_stand_for(route, sides))
    });
    let hazards = gone.filter_map(|route| {
        // A resource has only the routes that its controller has actions for.
        let handler = route.handler(before)?;
        seen.insert(&route.label).then_some(())?;
        let mut successors = (added.iter().filter(|it| !it.registration.is_computed()))
            .filter(|it| route.is_renamed_to(it, handler, sides));
        let (kind, side, at, reason) = match (successors.next(), &route.label) {
            (Some(&new), old) => {
                let reason = format!("Renames the route {old} to {}.", new.label);
                (HazardKind::RenamedRoute, after, new, reason)
            }
            (None, old) => {
                (HazardKind::RemovedRoute, before, route, format!("Removes the route {old}."))
            }
        };
        let site = at.registration.site;
        Some(Hazard::new(kind, side.project.path(site.within.file), site.line, reason))
    });
    hazards.collect()
}

fn files(side: &Resolver<'_>, paths: &[&str]) -> Vec<FileId> {
    let found = paths.iter().filter_map(|path| side.project.find(path));
    found.filter(|&file| side.project.parsed(file).is_ok() && is_served(side, file)).collect()
}

fn is_served(side: &Resolver<'_>, file: FileId) -> bool {
    let path = side.project.path(file);
    !is_docs_or_tests(path, None)
        && !path.split('/').any(|part| ["examples", "mocks"].contains(&part))
}

/// Each label, prefix and mount as it is written, with its file.
fn route_table<'a>(side: &Resolver<'a>, paths: &[&str]) -> BTreeSet<(&'a str, String)> {
    let mut table = BTreeSet::new();
    for file in files(side, paths) {
        let (path, facts) = (side.project.path(file), side.project.facts(file));
        let labels = registrations(side, file).into_iter().map(|it| it.label);
        let mounts = facts
            .routing
            .iter()
            .filter(|it| matches!(it.kind, RoutingKind::Mount | RoutingKind::Prefix));
        let mounts = mounts
            .map(|it| format!("{:?} {} {}", it.kind, &facts[it.path], facts.spell(it.target)));
        table.extend(labels.chain(mounts).map(|text| (path, text)));
    }
    table
}

/// Those of the changed files, and of the routers that may be mounted with them.
fn routes(side: &Resolver<'_>, changed: &[&str]) -> Vec<Route> {
    let project = &side.project;
    let mut files = files(side, changed);
    let mounting = project.ids().filter(|&file| {
        MOUNT_WORDS.iter().any(|word| project.may_mention(file, word)) && is_served(side, file)
    });
    files.extend(mounting);
    files.sort_unstable();
    files.dedup();
    project.prefetch(files.iter().copied());
    let mounts = Mounts::read(side, &mut files);
    let mut routes = Vec::new();
    for registration in files.iter().flat_map(|&file| registrations(side, file)) {
        let (verb, path) = split_verb(&registration.label);
        if verb == Some("USE") || !has_own_url(side, &registration) {
            continue;
        }
        for prefix in mounts.prefixes(registration.site) {
            let parts =
                prefix.split('/').chain(path.split('/')).map(|it| it.trim_matches(['^', '$']));
            let path = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/");
            let label = format!("{} /{path}", verb.unwrap_or_default()).trim_start().to_owned();
            routes.push(Route {
                pattern: Pattern::new(&label),
                label,
                registration: registration.clone(),
            });
        }
    }
    routes
}

fn has_own_url(side: &Resolver<'_>, registration: &Registration) -> bool {
    let (project, label) = (&side.project, &registration.label);
    let within = registration.site.within;
    let is_by_place = registration.target.is_none() && project.symbol(within).entry.is_none();
    if !is_by_place {
        return label.contains('/') || split_verb(label).0.is_some();
    }
    let path = project.path(within.file);
    let is_part = PAGE_PARTS.contains(&crate::paths::stem(path).trim_start_matches('+'));
    let manifest = project.nearest(path, "package.json").and_then(|it| project.text(&it));
    let has_file_router =
        manifest.is_none_or(|text| FILE_ROUTERS.iter().any(|it| text.contains(it)));
    let is_named_by_verb = split_verb(label).0.is_some();
    let is_function = registration.kind == ProcessType::Route && path.starts_with("api/");
    !is_part && (has_file_router || is_named_by_verb || is_function)
}

impl Route {
    fn handler(&self, side: &Resolver<'_>) -> Option<SymbolId> {
        let Registration { site, is_implied, .. } = self.registration;
        let found = self.registration.handlers(side).iter().find_map(Value::symbol);
        found.or((!is_implied).then_some(site.within))
    }

    /// Whether its file still has its path, in a call that the engine does not know for a route.
    fn is_written_anew(&self, new: &[Self], Sides { before, after }: &Sides<'_>) -> bool {
        let file = before.project.path(self.registration.site.within.file);
        let own = |route: &Self| split_verb(&route.registration.label).1.to_owned();
        let count = |side: &Resolver<'_>| {
            let text = side.project.text(file).unwrap_or_default();
            text.split(['"', '\'', '`']).filter(|it| *it == own(self)).count()
        };
        let is_known = |it: &Self| {
            own(it) == own(self) && after.project.path(it.registration.site.within.file) == file
        };
        !new.iter().any(is_known) && count(after) >= count(before).max(1)
    }

    fn replaces(&self, other: &Self) -> bool {
        self.pattern.replaces(&other.pattern)
            && self.registration.is_computed() == other.registration.is_computed()
    }

    /// Whether this new route may be `old` in another spelling, as a part of one of them is computed.
    fn may_stand_for(&self, old: &Self, Sides { before, after }: &Sides<'_>) -> bool {
        let may_be = |route: &Self, other: &Self| {
            route.label.contains(COMPUTED_PATH) && route.pattern.may_serve(&other.pattern)
        };
        let (ours, theirs) = (self.registration.site.within, old.registration.site.within);
        let name = after.project.name(ours);
        // A loop may declare many routes, but a method's annotation is for that method alone.
        let is_of_method = self.registration.target.is_none() && !name.contains('/');
        after.project.path(ours.file) == before.project.path(theirs.file)
            && (may_be(self, old) || may_be(old, self))
            && (!is_of_method || name == before.project.name(theirs))
    }

    /// A new route with the same verb, and with the same handler or in the same place.
    fn is_renamed_to(
        &self,
        new: &Self,
        handler: SymbolId,
        Sides { before, after }: &Sides<'_>,
    ) -> bool {
        let Some(successor) = new.handler(after).filter(|_| new.pattern.verb == self.pattern.verb)
        else {
            return false;
        };
        let (old_project, new_project) = (&before.project, &after.project);
        let (old_symbol, new_symbol) = (old_project.symbol(handler), new_project.symbol(successor));
        let is_same_file = old_project.path(handler.file) == new_project.path(successor.file);
        let is_same_name = old_project.display_name(handler) == new_project.display_name(successor);
        // A handler that is written in place is named by its route.
        let is_in_place =
            old_project.name(handler).contains('/') && new_project.name(successor).contains('/');
        old_symbol.is_reported()
            && !old_symbol.kind.is_data()
            && match (is_same_file, is_in_place) {
                (true, true) => is_same_name || old_symbol.lines.0 == new_symbol.lines.0,
                (true, false) => is_same_name,
                (false, _) => {
                    (is_same_name || old_symbol.entry.is_none())
                        && old_symbol.digest.tokens == new_symbol.digest.tokens
                }
            }
    }
}
