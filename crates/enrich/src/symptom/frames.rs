//! Finds the file or the package behind each stack frame.

pub(super) mod dart;
mod paths;
mod submodules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::snapshot::{LocatedFrame, Location, Service};
use changegraph_domain::{Frame, path_inside};
use changegraph_lockfiles::Installed;

use self::paths::{in_jvm_package, is_bundle, is_runtime, spellings};
use crate::Request;

/// Per exception, from the crash outward and after repeats are dropped.
const MAX_FRAMES: usize = 60;
const MAX_AMBIGUOUS_PATHS: usize = 50;

/// Names that many projects have, so that the name alone identifies no file.
const COMMON_STEMS: &[&str] =
    &["__init__", "app", "base", "index", "lib", "main", "mod", "page", "route", "utils"];

/// The folders in which the JVM's packages start.
const SOURCE_ROOTS: &[&str] = &["groovy", "java", "kotlin", "scala", "src"];

/// A build may copy our files into these.
const BUILD_FOLDERS: &[&str] = &["build", "dist", "lib", "out", "src"];
/// A file directly in one of these is the team's own, and libraries have folders there.
const LAMBDA_LAYERS: &[&str] = &["/opt/nodejs", "/opt/python"];

/// The paths of a repository.
#[derive(Default)]
pub(crate) struct Listing<'a> {
    paths: Vec<&'a str>,
    submodules: Vec<&'a str>,
    /// Each one's folder, by its name.
    dart_packages: BTreeMap<String, String>,
    is_complete: bool,
}

impl<'a> Listing<'a> {
    pub(crate) fn complete(paths: impl Iterator<Item = &'a str>) -> Self {
        Self { paths: paths.collect(), is_complete: true, ..Self::default() }
    }

    pub(crate) fn with_submodules(self, paths: &'a [String]) -> Self {
        Self { submodules: paths.iter().map(String::as_str).collect(), ..self }
    }

    pub(crate) fn with_dart_packages(self, dart_packages: BTreeMap<String, String>) -> Self {
        Self { dart_packages, ..self }
    }

    /// Only the files that some change touched are known. Any of them may be a submodule.
    pub(crate) fn partial(paths: impl Iterator<Item = &'a str>) -> Self {
        let paths = Vec::from_iter(BTreeSet::from_iter(paths));
        let submodules = paths.iter().copied().filter(|path| !file_name(path).contains('.'));
        Self { submodules: submodules.collect(), paths, ..Self::default() }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.paths
            .iter()
            .copied()
            .filter(move |path| path.ends_with(name) && file_name(path) == name)
    }
}

/// The symptom's frames, and the installed packages among them.
pub(crate) fn locate(
    request: &Request<'_>,
    listing: &Listing<'_>,
) -> (Vec<LocatedFrame>, Vec<Installed>) {
    let symptom = request.incident.symptom();
    let mut locator = Locator::new(request, listing);
    let nearest = symptom.exceptions.iter().flat_map(|it| it.frames.iter().rev().take(MAX_FRAMES));
    locator.anchors = nearest.filter_map(|frame| locator.anchor(frame)).collect();
    let mut located: Vec<LocatedFrame> = Vec::new();
    for (exception, frames) in
        symptom.exceptions.iter().map(|exception| &exception.frames).enumerate()
    {
        let start = located.len();
        for frame in frames.iter().rev() {
            let Some(location) = locator.locate(frame) else { continue };
            let is_library = matches!(location, Location::Library { .. });
            let repeats = |it: &LocatedFrame| {
                it.location == location && (is_library || it.line == frame.line)
            };
            if !located[start..].iter().any(repeats) {
                let function = frame.function.clone();
                located.push(LocatedFrame {
                    function,
                    ..LocatedFrame::new(exception, location, frame.line)
                });
            }
            if located.len() - start == MAX_FRAMES {
                break;
            }
        }
    }
    (located, locator.packages)
}

pub(super) fn locate_one(
    request: &Request<'_>,
    listing: &Listing<'_>,
    frame: &Frame,
) -> Option<Location> {
    Locator::new(request, listing).locate(frame)
}

struct Locator<'a> {
    listing: &'a Listing<'a>,
    service: Option<&'a Service>,
    /// The repository's own name, under which it may be installed as a package.
    project: &'a str,
    trusts_in_app: bool,
    /// In a form that we do not know, a relative path may be a dependency's, as Elixir's are.
    doubts_relative_paths: bool,
    /// The folders in which frames were surely ours.
    anchors: BTreeSet<String>,
    packages: Vec<Installed>,
}

/// How well a file fits a frame. Fields are compared in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    outside_other_services: bool,
    /// How many path segments agree, from the end.
    segments: usize,
    in_service: bool,
    /// The frame's path ends with the file's whole path, from the repository's or service's root.
    whole_file: bool,
    /// The file's path ends with the frame's whole path.
    whole_frame: bool,
}

impl<'a> Locator<'a> {
    fn new(request: &Request<'a>, listing: &'a Listing<'a>) -> Self {
        Self {
            listing,
            service: request.service,
            project: request.repo.short_name(),
            // Some SDKs mark no frame at all as the application's.
            trusts_in_app: request.incident.symptom().frames().any(|it| it.in_app == Some(true)),
            doubts_relative_paths: request.incident.failure.is_order_guessed,
            anchors: BTreeSet::new(),
            packages: Vec::new(),
        }
    }

    fn locate(&mut self, frame: &Frame) -> Option<Location> {
        let spellings = spellings(frame);
        let reported = spellings.last()?.clone();
        if let Some(location) = dart::locate(&reported, self.listing) {
            return Some(location);
        }
        if let Some(package) = self.hex_package(frame, &reported) {
            return Some(Location::Library { package: package.to_owned() });
        }
        let is_foreign = self.trusts_in_app && frame.in_app == Some(false);
        let (fit, paths) = self.best_fit(&spellings).unzip();
        let paths = paths.unwrap_or_default();

        if let Some(package) = spellings.iter().find_map(|path| Installed::from_frame_path(path)) {
            let is_ours = frame.in_app != Some(false) && self.is_built_here(&package, fit, &paths);
            if !is_ours {
                return Some(self.library(package));
            }
        } else if spellings.iter().any(|path| is_runtime(path)) {
            // A project may have an `internal/` or a `log/` of its own, or be the runtime.
            let is_ours = !is_foreign && fit.is_some_and(|it| it.whole_frame && it.segments > 1);
            if !is_ours {
                return Some(Location::Elsewhere { reported });
            }
        }

        let is_bundle = is_bundle(&reported);
        if (self.listing.is_complete || !is_bundle)
            && let Some(submodule) = self.submodule(&spellings, fit)
        {
            return Some(Location::Library { package: submodule.to_owned() });
        }

        let stem = file_name(&reported).split('.').next().unwrap_or_default();
        let has_root = self.service.is_some_and(|service| service.root.is_some());
        let fits = fit.is_some_and(|fit| match (is_bundle, is_foreign) {
            (true, _) | (_, true) => fit.whole_file && (fit.segments > 1 || fit.whole_frame),
            _ if self.is_namesake(frame, &spellings, fit) => false,
            _ if fit.whole_file => true,
            // Kotlin and Scala may leave out the first folders of a package, but not have others.
            _ if self.listing.is_complete && in_jvm_package(frame).is_some() => {
                let folder = paths[0].rsplit('/').nth(fit.segments).unwrap_or_default();
                fit.whole_frame || SOURCE_ROOTS.contains(&folder)
            }
            _ if self.listing.is_complete => {
                let is_relative = !reported.starts_with('/') && !reported.contains(':');
                let is_doubted = self.doubts_relative_paths && is_relative;
                let name_suffices = !is_doubted && !COMMON_STEMS.contains(&stem);
                fit.whole_frame || fit.segments > 1 || name_suffices
            }
            // In a partial listing, a likeness may be to a file that is merely the only one known.
            _ => fit.whole_frame && (fit.in_service || !has_root),
        });
        Some(match &paths[..] {
            [path] if fits => Location::Repo { path: (*path).to_owned() },
            _ if fits => {
                let paths = paths.iter().take(MAX_AMBIGUOUS_PATHS).map(|&path| path.to_owned());
                Location::Ambiguous { reported, paths: paths.collect() }
            }
            _ if is_bundle => Location::Bundle { reported },
            _ if frame.in_app == Some(false) => match python_package(&reported) {
                Some(package) => self.library(package),
                None => Location::Elsewhere { reported },
            },
            _ if self.listing.is_complete => Location::Elsewhere { reported },
            _ => Location::Repo { path: reported },
        })
    }

    /// Elixir gives each frame's application, and a path inside that. Ours has a folder or a file
    /// whose name begins as its own does.
    fn hex_package<'f>(&self, frame: &'f Frame, reported: &str) -> Option<&'f str> {
        let is_beam = [".ex", ".exs", ".erl"].iter().any(|end| reported.ends_with(end));
        let application = frame.module.as_deref().filter(|it| {
            is_beam && self.listing.is_complete && it.starts_with(char::is_lowercase)
        })?;
        let is_named = |path: &&str| {
            let own = path
                .split(['/', '.'])
                .any(|part| part.split('_').next() == application.split('_').next());
            own && [".ex", ".erl", "/mix.exs"].iter().any(|end| path.ends_with(end))
        };
        (application != self.project && !self.listing.paths.iter().any(is_named))
            .then_some(application)
    }

    /// The folder in front of the part of a frame's path that the repository has too, if that part
    /// has more than a name.
    fn anchor(&mut self, frame: &Frame) -> Option<String> {
        let Location::Repo { path } = self.locate(frame)? else { return None };
        spellings(frame).into_iter().find_map(|spelling| {
            let fit = self.fit(&spelling, &path);
            let folder =
                spelling.rsplitn(fit.segments + 1, '/').nth(fit.segments).unwrap_or_default();
            (fit.segments > 1 || (fit.whole_file && fit.whole_frame)).then(|| folder.to_owned())
        })
    }

    /// Where other frames show how our folders appear, a name in another folder is a library's.
    fn is_namesake(&self, frame: &Frame, spellings: &[String], fit: Fit) -> bool {
        let is_anchored = |spelling: &String| {
            let folder = spelling.rsplit_once('/').map_or("", |it| it.0);
            let (above, last) = folder.rsplit_once('/').unwrap_or(("", folder));
            self.anchors.contains(folder)
                || (BUILD_FOLDERS.contains(&last) && self.anchors.contains(above))
                || LAMBDA_LAYERS.contains(&folder)
        };
        (fit.segments == 1 && !fit.whole_frame && !self.anchors.is_empty())
            && frame.in_app != Some(true)
            && in_jvm_package(frame).is_none()
            && !spellings.iter().any(is_anchored)
    }

    fn submodule(&self, spellings: &[String], own: Option<Fit>) -> Option<&'a str> {
        let root = self.service.and_then(|service| service.root.as_deref());
        let holding = self.listing.submodules.iter().copied().filter(|submodule| {
            spellings.iter().any(|path| submodules::holds(submodule, root, path, own))
        });
        holding.max_by_key(|submodule| submodule.len())
    }

    /// The files that fit best. More than one means that the frame is ambiguous.
    fn best_fit(&self, spellings: &[String]) -> Option<(Fit, Vec<&'a str>)> {
        let fits: Vec<_> = (spellings.iter())
            .flat_map(|spelling| {
                self.listing.named(file_name(spelling)).map(|path| (self.fit(spelling, path), path))
            })
            .collect();
        let best = fits.iter().map(|&(fit, _)| fit).max()?;
        let paths: BTreeSet<_> =
            fits.into_iter().filter(|&(fit, _)| fit == best).map(|(_, path)| path).collect();
        Some((best, paths.into_iter().collect()))
    }

    fn fit(&self, spelling: &str, path: &str) -> Fit {
        let frame_segments = || spelling.rsplit('/').filter(|it| !["", ".", ".."].contains(it));
        let segments = frame_segments().zip(path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let inside = |root: &str| path_inside(path, root);
        let in_service = self.service.and_then(|service| inside(service.root.as_deref()?));
        let mut other_roots = self.service.iter().flat_map(|service| &service.other_roots);
        Fit {
            outside_other_services: in_service.is_some()
                || other_roots.all(|it| inside(it).is_none()),
            segments,
            in_service: in_service.is_some(),
            whole_file: segments >= in_service.unwrap_or(path).split('/').count(),
            whole_frame: segments == frame_segments().count(),
        }
    }

    /// Whether an installed package is the repository itself, or one of its workspace packages.
    fn is_built_here(&self, package: &Installed, fit: Option<Fit>, paths: &[&str]) -> bool {
        let (Some(fit), [path]) = (fit, paths) else { return false };
        let mut agreeing = path.rsplit('/').take(fit.segments);
        // A Go module's name has the repository's within it, as in `github.com/acme/shop/v2`.
        let is_project = package.is(self.project)
            || package.name().split('/').skip(2).any(|it| it == self.project);
        Installed::from_frame_path(path).is_none()
            && ((fit.whole_file && is_project)
                || (fit.segments > 1 && agreeing.any(|it| it == file_name(package.name()))))
    }

    fn library(&mut self, package: Installed) -> Location {
        let location = Location::Library { package: package.name().to_owned() };
        if self.packages.iter().all(|known| known.name() != package.name()) {
            self.packages.push(package);
        }
        location
    }
}

/// Sentry's Python SDK names a library's file from `site-packages` on.
fn python_package(reported: &str) -> Option<Installed> {
    let is_relative =
        reported.ends_with(".py") && reported.contains('/') && !reported.starts_with('/');
    is_relative.then(|| Installed::from_frame_path(&format!("/site-packages/{reported}")))?
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
