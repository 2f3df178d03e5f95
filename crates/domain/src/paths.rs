//! What a path says about a file: whose it is, and whether it runs in production.

use crate::path_inside;
use crate::snapshot::Service;

/// Folders whose children are applications, so that a service's siblings there are other services.
const APPLICATION_FOLDERS: &[&str] = &["apps", "applications", "services", "sites"];
/// Folders whose names are URLs, whatever they are called.
const ROUTE_FOLDERS: &[&str] = &["app", "pages", "routes"];
/// Folders whose Markdown is read at run time.
const CONTENT_FOLDERS: &[&str] = &["content", "posts", "prompts", "public", "src", "templates"];
/// Folders that hold tests and their data, in any language.
const TEST_FOLDERS: &[&str] = &["cypress", "e2e", "spec", "test", "testdata", "tests"];
const C_EXTENSIONS: &[&str] =
    &["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tpp"];
/// Where the usual tools keep them: Django, Prisma and most others, Rails, Flyway, Liquibase,
/// Alembic and Drizzle.
const MIGRATION_FOLDERS: &[&str] = &[
    "/migrations/",
    ".migrations/",
    "/db/migrate/",
    "_migrate/",
    "/db/migration/",
    "/db/changelog",
    "/liquibase/changelog",
    "/alembic/versions/",
    "/db/versions/",
    "/drizzle/",
];
const TRANSLATION_FOLDERS: &[&str] =
    &["i18n", "l10n", "lang", "locale", "locales", "po", "translations"];
const CONFIGURATION_EXTENSIONS: &[&str] =
    &["cfg", "conf", "env", "ini", "properties", "tf", "tfvars", "toml", "yaml", "yml"];
const PROJECT_NOTES: &[&str] = &["AUTHORS", "CHANGELOG", "CONTRIBUTING", "LICENSE", "README"];

/// How a file relates to a service, from far to near.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    OtherService,
    /// In no service's folder: a shared package, or the root's lockfile.
    Shared,
    Own,
}

impl Reach {
    /// `root` is the service's folder, and `other_roots` are those of the repository's other services.
    pub fn of(path: &str, root: Option<&str>, other_roots: &[String]) -> Self {
        let holds = |folder: &str| path_inside(path, folder).is_some();
        // Of nested services, the innermost owns the file.
        let own_depth = root.filter(|root| holds(root)).map_or(0, str::len);
        if other_roots.iter().any(|other| other.len() > own_depth && holds(other)) {
            return Reach::OtherService;
        }
        let Some(root) = root.filter(|root| !holds(root)) else { return Reach::Own };
        let is_sibling_application = root.rsplit_once('/').is_some_and(|(parent, _)| {
            APPLICATION_FOLDERS.contains(&parent.rsplit('/').next().unwrap_or(parent))
                && path_inside(path, parent).is_some_and(|rest| rest.contains('/'))
        });
        if is_sibling_application { Reach::OtherService } else { Reach::Shared }
    }
}

/// With no service, every file is its own.
pub fn reach(path: &str, service: Option<&Service>) -> Reach {
    service.map_or(Reach::Own, |service| {
        Reach::of(path, service.root.as_deref(), &service.other_roots)
    })
}

/// Whether any of `files` lies in `folder`.
pub fn touches<'a>(files: impl IntoIterator<Item = &'a String>, folder: &str) -> bool {
    files.into_iter().any(|path| path_inside(path, folder).is_some())
}

/// Whether `path` is one of these files, or lies in one of these folders.
pub fn is_among(path: &str, places: &[String]) -> bool {
    places.iter().any(|place| place == path || path_inside(path, place).is_some())
}

/// Whether a folder in `path`, or its file, has the service's name: `apps/api/hpa.yaml`,
/// `values/api.prod.yaml` or `api-values.yaml`.
pub fn is_named_after(path: &str, service: &str) -> bool {
    let mut stems = path.split('/').map(|part| part.split('.').next().unwrap_or(part));
    stems.any(|stem| {
        stem.trim_end_matches("-values").trim_start_matches("values-").eq_ignore_ascii_case(service)
    })
}

/// `root` is the service's folder.
pub fn is_docs_or_tests(path: &str, root: Option<&str>) -> bool {
    let path = root.and_then(|root| path_inside(path, root)).unwrap_or(path);
    let parts = Parts::of(path);
    is_doc(&parts) || is_test_file(path) || parts.is_in_outside_routes(TEST_FOLDERS)
}

pub fn is_migration(path: &str) -> bool {
    let rooted = format!("/{}", path.to_ascii_lowercase());
    MIGRATION_FOLDERS.iter().any(|folder| rooted.contains(folder))
        && !is_docs_or_tests(&without_description(path), None)
}

/// Whether a file's name begins with a version, as `0004_tidy.sql`, `V1.2__tidy.sql` and `ab12cd_tidy.py` do.
pub fn is_versioned(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_hash = |word: &str| {
        word.len() >= 6
            && word.bytes().all(|it| it.is_ascii_hexdigit())
            && word.contains(char::is_numeric)
    };
    name.trim_start_matches('V').starts_with(|c: char| c.is_ascii_digit())
        || name.split_once('_').is_some_and(|(first, _)| is_hash(first))
}

/// `db/0004.py` for `db/0004_remove_result_test.py`. What follows a migration's version describes
/// the change, and says nothing of what kind of file it is.
pub fn without_description(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    match (name.split_once('_'), name.split_once('.')) {
        (Some((version, _)), Some((_, extensions)))
            if is_versioned(path) && !version.contains('.') =>
        {
            format!("{folder}{version}.{extensions}")
        }
        _ => path.to_owned(),
    }
}

pub fn is_schema(path: &str) -> bool {
    let Parts { stem, extension, .. } = Parts::of(path);
    is_migration(path)
        || matches!(extension, "sql" | "prisma")
        || (stem, extension) == ("schema", "rb")
}

pub fn is_configuration(path: &str) -> bool {
    let parts @ Parts { stem, extension, .. } = &Parts::of(path);
    let by_name = CONFIGURATION_EXTENSIONS.contains(extension)
        || matches!(*stem, ".env" | "Dockerfile" | "settings" | "config")
        || (*extension == "json" && (stem.starts_with("appsettings") || parts.is_in(&["config"])));
    by_name && !is_translation(path)
}

pub fn is_translation(path: &str) -> bool {
    let parts = Parts::of(path);
    let is_code = matches!(parts.extension, "java" | "kt" | "go" | "py" | "rs" | "rb" | "cs");
    matches!(parts.extension, "po" | "pot" | "xlf")
        || (parts.is_in(TRANSLATION_FOLDERS) && !is_code)
}

/// Whether a file is a test, by the conventions of its language.
pub fn is_test_file(path: &str) -> bool {
    let parts @ Parts { stem, extension, .. } = &Parts::of(path);
    match *extension {
        "go" => stem.ends_with("_test") || parts.is_in(&["testdata"]),
        "py" | "pyi" => {
            stem.starts_with("test_")
                || stem.ends_with("_test")
                || matches!(*stem, "tests" | "conftest")
                || parts.is_in(&["tests"])
                || path.starts_with("test/")
        }
        "rb" | "rake" | "ru" => {
            stem.ends_with("_spec")
                || (stem.ends_with("_test") || stem.starts_with("test_"))
                    && !parts.is_in(&["app", "lib"])
                || matches!(parts.folders[..], ["spec" | "test" | "tests", ..])
        }
        "php" => {
            stem.ends_with("Test") && !parts.is_in(&["app", "src"])
                || parts.is_in(&["tests", "Tests"])
                || path.starts_with("test/")
        }
        "rs" => *stem == "tests" || stem.ends_with("_tests") || parts.is_in(&["tests", "benches"]),
        "swift" => stem.ends_with("Tests") || parts.has_folder_ending("Tests"),
        "cs" => {
            stem.ends_with("Tests")
                || parts.is_in(&["test", "tests", "Test"])
                || parts.has_folder_ending("Tests")
                || parts.has_folder_ending(".Test")
        }
        "java" | "kt" | "kts" => is_jvm_test(parts),
        extension if C_EXTENSIONS.contains(&extension) => is_c_test(parts),
        _ => is_javascript_test(parts),
    }
}

fn is_jvm_test(parts: &Parts<'_>) -> bool {
    match parts.folders.iter().skip_while(|folder| **folder != "src").nth(1) {
        Some(&set) if set == "main" || set.ends_with("Main") => false,
        Some(&set) if set == "it" || set == "testFixtures" || set.ends_with("Test") => true,
        _ => {
            parts.is_in(&["test", "tests"])
                || parts.stem.ends_with("Test")
                || parts.stem.ends_with("Tests")
        }
    }
}

fn is_c_test(parts: &Parts<'_>) -> bool {
    let mut words = parts.stem.split(['_', '-', '.']);
    let is_marker = |word: &str| matches!(word, "test" | "tests" | "unittest");
    words.next().is_some_and(is_marker)
        || words.next_back().is_some_and(is_marker)
        || parts.stem.ends_with("Test")
        || parts.is_in(&["test", "tests", "unittests"])
}

/// These conventions also cover components, snapshots and any other kind of file.
fn is_javascript_test(parts: &Parts<'_>) -> bool {
    let mut suffixes = parts.stem.split('.').skip(1);
    let is_routed = matches!(parts.stem, "route" | "page" | "layout" | "+server");
    suffixes.any(|suffix| matches!(suffix, "test" | "spec" | "cy" | "e2e" | "e2e-spec" | "test-d"))
        || parts.is_in(&["__tests__", "__mocks__", "__snapshots__", "cypress"])
        || parts.is_in_outside_routes(&["test", "tests", "e2e"]) && !is_routed
}

fn is_doc(parts @ Parts { folders, stem, extension }: &Parts<'_>) -> bool {
    let is_prose = ["md", "rst", "adoc"].contains(extension);
    let is_served = parts.is_in(ROUTE_FOLDERS) || parts.is_in(CONTENT_FOLDERS);
    let is_note = PROJECT_NOTES.contains(stem) && (is_prose || ["", "txt"].contains(extension));
    is_note || (!is_served && (is_prose || matches!(folders[..], ["docs" | "doc", ..])))
}

struct Parts<'a> {
    folders: Vec<&'a str>,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> Parts<'a> {
    fn of(path: &'a str) -> Self {
        let mut folders = Vec::from_iter(path.split('/'));
        let name = folders.pop().unwrap_or_default();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { folders, stem, extension }
    }

    fn is_in(&self, names: &[&str]) -> bool {
        self.folders.iter().any(|folder| names.contains(folder))
    }

    /// As [`Self::is_in`], but a folder that is part of a URL does not count.
    fn is_in_outside_routes(&self, names: &[&str]) -> bool {
        let mut folders = self.folders.iter().take_while(|folder| !ROUTE_FOLDERS.contains(folder));
        folders.any(|folder| names.contains(folder))
    }

    fn has_folder_ending(&self, ending: &str) -> bool {
        self.folders.iter().any(|folder| folder.ends_with(ending))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::ServiceBasis;

    #[test]
    fn docs_and_tests_are_told_from_what_is_served() {
        let idle = [
            "README.md",
            "src/lib/README.md",
            "docs/guide/setup.mdx",
            "NOTES.md",
            "tests/data.json",
            "src/test/java/CartTest.java",
            "app/cart/__tests__/cart.tsx",
            "lib/cart.spec.ts",
            "app/tests/test_cart.py",
            "shop/tests.py",
            "Shop.Tests/Cart.cs",
            "lib/test-cart.c",
            "apps/web/docs/diagram.png",
        ];
        let served = [
            "app/pricing/page.mdx",
            "app/docs/page.mdx",
            "blog/launch.mdx",
            "content/posts/launch.md",
            "src/contest/score.ts",
            "src/latest/testimonials.ts",
            "src/ab-test/assign.ts",
            "pages/api/test/ping.ts",
            "requirements.txt",
        ];
        for path in idle {
            assert!(is_docs_or_tests(path, Some("apps/web")), "{path}");
        }
        for path in served {
            assert!(!is_docs_or_tests(path, Some("apps/web")), "{path}");
        }
    }

    #[test]
    fn a_file_belongs_to_the_innermost_service_or_is_shared() {
        let check = |root: Option<&str>, path, expected| {
            let service = Service {
                name: "web".into(),
                basis: ServiceBasis::Mapping,
                root: root.map(Into::into),
                other_roots: vec!["worker".into(), "apps/web/functions".into()],
            };
            assert_eq!(reach(path, Some(&service)), expected, "{path}");
        };
        check(Some("apps/web"), "apps/web/src/a.ts", Reach::Own);
        check(Some("apps/web"), "apps/web-admin/src/a.ts", Reach::OtherService);
        check(Some("apps/web"), "apps/web/functions/a.ts", Reach::OtherService);
        check(Some("apps/web"), "worker/a.ts", Reach::OtherService);
        check(Some("apps/web"), "packages/ui/a.ts", Reach::Shared);
        check(Some("apps/web"), "pnpm-lock.yaml", Reach::Shared);
        check(None, "src/a.ts", Reach::Own);
        check(None, "worker/a.ts", Reach::OtherService);
    }
}
