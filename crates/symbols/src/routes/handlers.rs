//! Finds the handlers that serve a path.

use changegraph_domain::paths::is_test_file;

use super::mounts::{Mounts, Site};
use super::pattern::{Pattern, is_usual_prefix, split_verb};
use super::{Query, named};
use crate::facts::{COMPUTED_PATH, ExprId, RoutingKind, Usage};
use crate::flows::entry_by_convention;
use crate::project::{FileId, SymbolId};
use crate::report::ProcessType;
use crate::resolve::{Resolver, Value};

/// A longer path is no route, and each segment costs a search.
const MOST_SEGMENTS: usize = 16;

/// A file with one of these may mount a router below a prefix, which tells that router's routes from their namesakes.
pub(super) const MOUNT_WORDS: [&str; 7] =
    ["include_router", "register_blueprint", "urlpatterns", "express", "fastify", "Hono", "Koa"];

const ROUTE_FOLDERS: [&str; 4] = ["app", "pages", "routes", "api"];
const ROUTE_FILES: [&str; 3] = ["index", "page", "route"];

/// A label such as `GET /orders`, as some file gives it to a handler.
#[derive(Clone)]
pub(super) struct Registration {
    pub label: String,
    pub kind: ProcessType,
    pub site: Site,
    /// `None` where the site is the handler itself.
    pub target: Option<ExprId>,
    /// It is served only if its target exists, as the actions of a resource are.
    pub is_implied: bool,
}

impl Registration {
    pub(super) fn is_computed(&self) -> bool {
        self.label.ends_with(COMPUTED_PATH)
    }

    /// A path that is one constant, such as `HEALTH_PATH`, is taken to be what its name says.
    fn may_end_in(&self, word: &str) -> bool {
        let last = split_verb(&self.label).1.rsplit('/').next().unwrap_or_default();
        let constant = last.replace(COMPUTED_PATH, "");
        let plain = |text: &str| text.to_lowercase().replace(['-', '_'], "");
        constant.is_empty() || plain(&constant).contains(&plain(word))
    }

    /// `GET|POST /orders` is two routes.
    fn for_each_verb(self) -> Vec<Self> {
        let (first, path) = self.label.split_once(' ').unwrap_or((&self.label, ""));
        let verbs = Option::<Vec<_>>::from_iter(first.split('|').map(|it| split_verb(it).0));
        match verbs.filter(|verbs| verbs.len() > 1) {
            Some(verbs) => verbs
                .iter()
                .map(|verb| Self { label: format!("{verb} {path}"), ..self.clone() })
                .collect(),
            None => vec![self],
        }
    }

    /// Asked for only once the label fits, since this parses other files.
    pub(super) fn handlers(&self, resolver: &Resolver<'_>) -> Vec<Value> {
        let Some(target) = self.target else { return vec![Value::Symbol(self.site.within)] };
        let (project, file) = (&resolver.project, self.site.within.file);
        let loaded = match project.path(file).ends_with(".rb") {
            true => named::by_folders(resolver, &project.facts(file).spell(target)),
            false => Vec::new(),
        };
        if loaded.is_empty() { self.site.targets(resolver, target).into_vec() } else { loaded }
    }
}

pub(super) fn of_path(resolver: &Resolver<'_>, query: Query<'_>) -> Vec<SymbolId> {
    let Query { endpoint, is_stated, may_serve } = query;
    let request = Pattern::new(endpoint);
    if !split_verb(endpoint).1.contains('/') || request.fixed().count() > MOST_SEGMENTS {
        return Vec::new();
    }
    let mut files = routing_files(resolver, &request, may_serve);
    resolver.project.prefetch(files.iter().copied());
    let mounts = Mounts::read(resolver, &mut files);
    for file in mounts.neighbours_of_routers(&request) {
        if !files.contains(&file) {
            files.push(file);
        }
    }

    let (computed, written): (Vec<_>, Vec<_>) = (files.iter())
        .flat_map(|&file| registrations(resolver, file))
        .partition(Registration::is_computed);
    let patterns = |it: &Registration| {
        let route = Pattern::new(&it.label);
        mounts.prefixes(it.site).into_iter().map(move |prefix| route.below(&prefix))
    };
    let mut fitting = Vec::new();
    for registration in &written {
        let fits = patterns(registration).filter_map(|route| route.fit(&request, is_stated));
        let Some(fit) = fits.max() else { continue };
        let handlers = registration.handlers(resolver);
        fitting.extend(handlers.iter().filter_map(Value::symbol).map(|id| (fit, registration, id)));
    }
    let best = fitting.iter().map(|&(fit, ..)| fit).max();
    fitting.retain(|&(fit, ..)| Some(fit) == best);

    // `/reports/daily` fits `/reports/:id`, but may be one of the routes that a loop declares.
    let has_computed_rival = |route: &Registration| {
        // A template such as `/reports/${kind}` is both written and computed, and no rival to itself.
        let own = split_verb(&route.label).1.trim_matches('/');
        let last = request.fixed().last().unwrap_or_default();
        let mut others =
            computed.iter().filter(|it| !it.label.contains(own) && it.may_end_in(last));
        others.any(|it| patterns(it).any(|known| known.may_serve(&request)))
    };
    if fitting.iter().any(|&(fit, route, _)| fit.takes_word && has_computed_rival(route)) {
        return Vec::new();
    }
    fitting.into_iter().map(|(.., id)| for_verb(resolver, id, request.verb)).collect()
}

/// The files that may route a request: those with one of its segments in their path or in a string.
fn routing_files(
    resolver: &Resolver<'_>,
    request: &Pattern,
    may_serve: &dyn Fn(&str) -> bool,
) -> Vec<FileId> {
    let project = &resolver.project;
    let segments = Vec::from_iter(request.fixed());
    let may_route = |&file: &FileId| {
        let path = project.path(file);
        if project.language(file).is_none() || is_test_file(path) || !may_serve(path) {
            return false;
        }
        let is_table = path.contains("routes") || path.contains("urls");
        let mentioned = Vec::from_iter(segments.iter().filter(|it| project.may_mention(file, it)));
        let names_it = || {
            let text = project.text(path).unwrap_or_default();
            let mut strings =
                text.lines().flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2));
            strings.any(|string| match segments.is_empty() {
                true => string == "/",
                false => is_path_with(string, &mentioned),
            })
        };
        MOUNT_WORDS.iter().any(|word| project.may_mention(file, word))
            || segments.last().is_some_and(|last| path.split(['/', '.']).any(|part| part == *last))
            || may_be_routed_by_name(path, &segments)
            || (is_table && (segments.is_empty() || !mentioned.is_empty()))
            || ((segments.is_empty() || !mentioned.is_empty()) && names_it())
    };
    project.ids().filter(may_route).collect()
}

/// A file-based router has the whole route in a file's path, so each fixed part of that must be asked for.
fn may_be_routed_by_name(path: &str, segments: &[&str]) -> bool {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let mut parts = stem.split('/').skip_while(|part| !ROUTE_FOLDERS.contains(part));
    let is_asked_for = |part: &str| {
        part.contains(['[', ']', '(', '$', '+', '@'])
            || part.starts_with('_')
            || segments.contains(&part)
            || is_usual_prefix(part)
            || ROUTE_FILES.contains(&part)
            || split_verb(part).0.is_some()
    };
    parts.next().is_some()
        && parts.flat_map(|part| part.split('.')).filter(|it| !it.is_empty()).all(is_asked_for)
}

/// An import's path begins with a dot, a scope or a host.
fn is_path_with(string: &str, segments: &[&&str]) -> bool {
    let mut parts = split_verb(string).1.split('/').map(|part| part.trim_matches(['^', '$']));
    !parts.clone().next().is_some_and(|first| first.contains(['.', '@', '~']))
        && parts.any(|part| segments.contains(&&part))
}

pub(super) fn registrations(resolver: &Resolver<'_>, file: FileId) -> Vec<Registration> {
    let facts = resolver.project.facts(file);
    let is_served = |kind| matches!(kind, ProcessType::Route | ProcessType::Page);
    let declared = facts.indices().filter_map(|index| {
        let (id, symbol) = (file.symbol(index), facts.symbol(index));
        let (kind, label) = match symbol.entry {
            // Sinatra's and Slim's handlers are named by their route.
            Some(entry) if facts[entry.label].is_empty() && facts.name(index).contains('/') => {
                (entry.kind, facts.name(index).to_owned())
            }
            Some(entry) => (entry.kind, facts[entry.label].to_owned()),
            None => entry_by_convention(resolver, id)?,
        };
        (is_served(kind) && !label.is_empty()).then_some(Registration {
            label,
            kind,
            site: Site { within: id, line: symbol.lines.0 },
            target: None,
            is_implied: false,
        })
    });
    let handed_over = facts.references.iter().filter_map(|&reference| match reference.usage {
        Usage::Handler(entry) if is_served(entry.kind) => Some(Registration {
            label: facts[entry.label].to_owned(),
            kind: entry.kind,
            site: Site { within: file.symbol(reference.from), line: reference.line },
            target: Some(reference.expr),
            is_implied: false,
        }),
        _ => None,
    });
    let implied = facts.routing.iter().filter(|it| it.kind == RoutingKind::Route).map(|routing| {
        Registration {
            label: facts[routing.path].to_owned(),
            kind: ProcessType::Route,
            site: Site::of(file, routing),
            target: Some(routing.target),
            is_implied: true,
        }
    });
    declared.flat_map(Registration::for_each_verb).chain(handed_over).chain(implied).collect()
}

/// Of a class that is a view, the method for the verb. Failing that, the class stands for all of them.
fn for_verb(resolver: &Resolver<'_>, handler: SymbolId, verb: Option<&str>) -> SymbolId {
    let facts = resolver.project.facts(handler.file);
    let is_for_verb =
        |&index: &_| verb.is_some_and(|verb| verb.eq_ignore_ascii_case(facts.name(index)));
    facts
        .children(handler.index)
        .find(is_for_verb)
        .map_or(handler, |index| handler.file.symbol(index))
}
