use changegraph_domain::snapshot::ServiceBasis;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const FILES: &[&str] = &[
    "apps/admin/src/cart.ts",
    "apps/web/index.js",
    "apps/web/src/cart.ts",
    "apps/web/src/my page.tsx",
    "backend/Controllers/HomeController.cs",
    "backend/src/billing/tax.py",
    "backend/src/jobs/queue.py",
    "cart/decode.go",
    "internal/sync/jobs.go",
    "lib/abort.c",
    "lib/decoder.ex",
    "lib/invoke.h",
    "lib/store/till.ex",
    "packages/money/src/cart.ts",
    "server.go",
    "server/src/main/kotlin/plugins/Routing.kt",
    "server/src/main/java/com/acme/Api.java",
    "server/src/main/java/com/other/Api.java",
];

fn locate(root: Option<&str>, frame: Frame) -> Location {
    locate_beside(root, frame, None)
}

fn locate_beside(root: Option<&str>, frame: Frame, other: Option<Frame>) -> Location {
    let (name, root) = ("web".to_owned(), root.map(str::to_owned));
    let service = Service { name, basis: ServiceBasis::Mapping, root, other_roots: Vec::new() };
    let submodules = ["apps/web/theme", "bin", "cart/engine", "share"].map(str::to_owned);
    let listing = Listing::complete(FILES.iter().copied()).with_submodules(&submodules);
    let service = Some(&service);
    let mut locator = Locator {
        listing: &listing,
        service,
        project: "shop",
        trusts_in_app: true,
        doubts_relative_paths: false,
        anchors: BTreeSet::new(),
        packages: Vec::new(),
    };
    locator.anchors = other.iter().filter_map(|it| locator.anchor(it)).collect();
    locator.locate(&frame).unwrap()
}

fn frame(path: &str) -> Frame {
    Frame { abs_path: Some(path.to_owned()), ..Frame::default() }
}

#[test]
fn runtimes_and_bundlers_spellings_lead_to_the_file() {
    for (reported, path) in [
        ("webpack://_N_E/./src/cart.ts?a1b2", "apps/web/src/cart.ts"),
        ("turbopack:///[project]/packages/money/src/cart.ts", "packages/money/src/cart.ts"),
        ("../../packages/money/src/cart.ts", "packages/money/src/cart.ts"),
        ("/app/node_modules/@acme/money/src/cart.ts", "packages/money/src/cart.ts"),
        ("file:///var/task/src/my%20page.tsx", "apps/web/src/my page.tsx"),
        ("[project]/apps/web/src/cart.ts [app-rsc] (ecmascript)", "apps/web/src/cart.ts"),
        ("webpack-internal:///(rsc)/./src/cart.ts", "apps/web/src/cart.ts"),
        (
            "http://localhost:5173/@fs/home/a/shop/packages/money/src/cart.ts?t=17",
            "packages/money/src/cart.ts",
        ),
        ("/app/packages/money/src/tax/../cart.ts", "packages/money/src/cart.ts"),
        ("../lib/abort.c", "lib/abort.c"),
        ("example.com/shop/cart/decode.go", "cart/decode.go"),
        ("/go/pkg/mod/github.com/acme/shop/v2@v2.1.0/cart/decode.go", "cart/decode.go"),
        ("internal/sync/jobs.go", "internal/sync/jobs.go"),
        ("/usr/lib/python3.12/site-packages/billing/tax.py", "backend/src/billing/tax.py"),
        ("/var/task/index.js", "apps/web/index.js"),
        ("billing/tax.py", "backend/src/billing/tax.py"),
        (r"C:\build\Controllers\HomeController.cs", "backend/Controllers/HomeController.cs"),
    ] {
        assert_eq!(locate(Some("apps/web"), frame(reported)), Location::Repo { path: path.into() });
    }
}

#[test]
fn a_jvm_frame_gets_its_folders_from_its_class() {
    let (filename, module) = (Some("Api.java".into()), Some("com.acme.Api$1".into()));
    let path = "server/src/main/java/com/acme/Api.java".into();
    assert_eq!(
        locate(None, Frame { filename, module, ..Frame::default() }),
        Location::Repo { path }
    );
}

#[test]
fn a_jvm_class_of_another_package_is_not_ours() {
    let is_ours = |class: &str, file: &str| {
        let (module, filename) = (Some(class.into()), Some(file.into()));
        matches!(
            locate(None, Frame { module, filename, ..Frame::default() }),
            Location::Repo { .. }
        )
    };
    assert!(is_ours("com.acme.plugins.RoutingKt", "Routing.kt"));
    assert!(!is_ours("io.ktor.server.routing.Routing", "Routing.kt"));
}

#[test]
fn a_librarys_relative_path_is_not_taken_for_ours_of_the_same_name() {
    let is_ours = |path: &str, module: Option<&str>| {
        let (filename, module) = (Some(path.into()), module.map(Into::into));
        matches!(
            locate(None, Frame { filename, module, ..Frame::default() }),
            Location::Repo { .. }
        )
    };
    assert!(is_ours("tax.py", None) && !is_ours("queue.py", None));
    assert!(
        is_ours("lib/decoder.ex", Some("store_web")) && !is_ours("lib/decoder.ex", Some("jason"))
    );
}

#[test]
fn a_name_alone_is_not_ours_outside_the_folder_that_other_frames_are_in() {
    for (path, other, is_ours) in [
        ("stripe/tax.py", "jobs/queue.py", false),
        ("/var/task/stripe/tax.py", "/var/task/jobs/queue.py", false),
        ("/go/src/github.com/gin/server.go", "/src/cart/decode.go", false),
        ("/app/lib/tax.py", "/app/jobs/queue.py", true),
        ("/src/server.go", "/src/cart/decode.go", true),
        ("/var/task/tax.py", "/var/task/main.py", true),
    ] {
        let location = locate_beside(None, frame(path), Some(frame(other)));
        assert_eq!(matches!(location, Location::Repo { .. }), is_ours, "{path}");
    }
}

#[test]
fn a_runtimes_file_is_not_taken_for_ours_of_the_same_name() {
    for reported in [
        "/usr/local/go/src/encoding/json/decode.go",
        "/usr/lib/go-1.22/src/net/http/server.go",
        "net/http/server.go",
        "./stdlib/abort.c",
        "/usr/include/c++/12/bits/invoke.h",
        "http://localhost:5173/node_modules/.vite/deps/cart.ts",
    ] {
        assert_eq!(
            locate(None, frame(reported)),
            Location::Elsewhere { reported: reported.into() }
        );
    }
}

#[test]
fn what_is_not_one_file_of_ours_is_not_guessed() {
    let kind = |reported| locate(None, frame(reported));
    assert!(matches!(kind("src/cart.ts"), Location::Ambiguous { paths, .. } if paths.len() == 3));
    assert_eq!(
        kind("/app/node_modules/zod/src/cart.ts"),
        Location::Library { package: "zod".into() }
    );
    assert!(matches!(kind("app:///_next/static/chunks/index.js"), Location::Bundle { .. }));
    assert!(matches!(kind("node:internal/process/task_queues"), Location::Elsewhere { .. }));
    assert!(matches!(kind("/opt/agent/index.js"), Location::Elsewhere { .. }));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_file_is_found_wherever_it_was_deployed(
        root in "(|file://|C:|app://)(/(srv|home|2024|é|my app|release/\\.\\.)){0,4}/",
        path in select(FILES),
        separator in select(&["/", "\\"][..]),
    ) {
        let reported = format!("{root}{path}").replace('/', separator);
        prop_assert_eq!(locate(None, frame(&reported)), Location::Repo { path: path.into() });
    }

    #[test]
    fn no_path_leads_to_a_file_that_the_repository_lacks(
        start in r"(/|\\|\.\.|\.|://|%2e|%|#|é|\[project\]|node_modules|vendor|gems|@v1|src|apps){0,8}",
        name in select(&["cart.ts", "decode.go", "tax.py", "other.rb"][..]),
    ) {
        let paths = match locate(None, frame(&format!("/{start}/{name}"))) {
            Location::Repo { path } => vec![path],
            Location::Ambiguous { paths, .. } => paths,
            _ => Vec::new(),
        };
        prop_assert!(paths.iter().all(|it| FILES.contains(&it.as_str())), "{paths:?}");
    }
}

#[test]
fn a_frame_in_a_submodule_is_that_submodules() {
    for (reported, submodule) in [
        ("bin/app/pay.py", "bin"),
        ("/srv/shop/bin/app/pay.py", "bin"),
        ("/srv/shop/bin/cart/decode.go", "bin"),
        ("/app/cart/engine/server.go", "cart/engine"),
        ("/app/theme/index.js", "apps/web/theme"),
    ] {
        let expected = Location::Library { package: submodule.to_owned() };
        assert_eq!(locate(Some("apps/web"), frame(reported)), expected, "{reported}");
    }
    for reported in ["/usr/bin/tool.py", "/app/cabin/pay.py", "/opt/share/shop/cart/decode.go"] {
        assert!(!matches!(locate(None, frame(reported)), Location::Library { .. }), "{reported}");
    }
}
