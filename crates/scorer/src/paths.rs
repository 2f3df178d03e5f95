//! What a path says about a file: whose it is, and whether it runs in production.

use changegraph_domain::path_inside;
use changegraph_domain::snapshot::Service;

/// Folders whose children are applications, so that a service's siblings there are other services.
const APPLICATION_FOLDERS: &[&str] = &["apps", "applications", "services", "sites"];
/// Folders whose names are URLs, whatever they are called.
const ROUTE_FOLDERS: &[&str] = &["app", "pages", "routes"];
/// Folders whose Markdown is read at run time.
const CONTENT_FOLDERS: &[&str] = &["content", "posts", "prompts", "public", "src", "templates"];
const TEST_FOLDERS: &[&str] = &["cypress", "e2e", "spec", "test", "testdata", "tests"];
const TEST_ONLY_FOLDERS: &[&str] = &["__mocks__", "__snapshots__", "__tests__"];
const TEST_MARKS: &[&str] = &[".test.", ".spec.", "_test.go", "_test.py", "_test.rb", "_spec.rb"];
const PROJECT_NOTES: &[&str] = &["AUTHORS", "CHANGELOG", "CONTRIBUTING", "LICENSE", "README"];

/// How a file relates to the failing service, from far to near.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    OtherService,
    /// In no service's folder: a shared package, or the root's lockfile.
    Shared,
    Own,
}

pub(crate) fn reach(path: &str, service: Option<&Service>) -> Reach {
    let Some(service) = service else { return Reach::Own };
    let root = service.root.as_deref();
    let holds = |folder: &str| path_inside(path, folder).is_some();
    // Of nested services, the innermost owns the file.
    let own_depth = root.filter(|root| holds(root)).map_or(0, str::len);
    if service.other_roots.iter().any(|other| other.len() > own_depth && holds(other)) {
        return Reach::OtherService;
    }
    let Some(root) = root.filter(|root| !holds(root)) else { return Reach::Own };
    let is_sibling_application = root.rsplit_once('/').is_some_and(|(parent, _)| {
        APPLICATION_FOLDERS.contains(&parent.rsplit('/').next().unwrap_or(parent))
            && path_inside(path, parent).is_some_and(|rest| rest.contains('/'))
    });
    if is_sibling_application { Reach::OtherService } else { Reach::Shared }
}

/// `root` is the service's folder.
pub fn is_docs_or_tests(path: &str, root: Option<&str>) -> bool {
    let path = root.and_then(|root| path_inside(path, root)).unwrap_or(path);
    let segments: Vec<_> = path.split('/').collect();
    segments
        .split_last()
        .is_some_and(|(name, folders)| is_doc(folders, name) || is_test(folders, name))
}

fn is_doc(folders: &[&str], name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_prose = ["md", "rst", "adoc"].contains(&extension);
    let is_served =
        folders.iter().any(|f| ROUTE_FOLDERS.contains(f) || CONTENT_FOLDERS.contains(f));
    let is_note = PROJECT_NOTES.contains(&stem) && (is_prose || ["", "txt"].contains(&extension));
    is_note || (!is_served && (is_prose || matches!(folders, ["docs" | "doc", ..])))
}

fn is_test(folders: &[&str], name: &str) -> bool {
    let mut outside_routes = folders.iter().take_while(|folder| !ROUTE_FOLDERS.contains(folder));
    outside_routes.any(|folder| TEST_FOLDERS.contains(folder))
        || folders.iter().any(|folder| TEST_ONLY_FOLDERS.contains(folder))
        || TEST_MARKS.iter().any(|mark| name.contains(mark))
        || (name.ends_with(".py") && (name.starts_with("test_") || name == "conftest.py"))
}

#[cfg(test)]
mod tests {
    use changegraph_domain::snapshot::ServiceBasis;

    use super::*;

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
