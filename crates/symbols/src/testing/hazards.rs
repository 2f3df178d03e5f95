//! The hazards that take the engine to find, and what hazards do to the level.

use super::Edit::{self, Remove, Rename, Replace, Write};
use super::{Files, report};

fn reasons(files: Files<'_>, edits: &[Edit<'_>]) -> Vec<String> {
    let all = report(files, edits).hazards.into_iter();
    all.map(|it| format!("{}:{} {}", it.file_path, it.line, it.reason)).collect()
}

const EXPRESS: Files<'_> = &[
    (
        "app.js",
        "const express = require('express');\nconst orders = require('./orders');\napp.use('/api', orders);",
    ),
    (
        "orders.js",
        "const router = Router();\nrouter.get('/orders/:id', () => 1);\nrouter.post('/orders', () => 2);\nmodule.exports = router;",
    ),
];

#[test]
fn a_hazard_raises_the_level_and_leaves_the_score() {
    let pod = [("pod.yaml", "limits:\n  memory: 1Gi")];
    for (edit, level, is_breaking) in [
        (Replace("pod.yaml", "1Gi", "2Gi"), "low", false),
        (Replace("pod.yaml", "1Gi", "256Mi"), "medium", false),
        (Write("migrations/2.sql", "ALTER TABLE a DROP COLUMN b;"), "high", true),
    ] {
        let report = report(&pod, &[edit]);
        let found =
            (report.summary.risk_level.as_str(), report.summary.risk_score, report.is_breaking());
        assert_eq!(found, (level, 0, is_breaking));
    }
}

#[test]
fn a_removed_or_renamed_route_is_named_with_its_prefix() {
    let removed = Replace("orders.js", "router.post('/orders', () => 2);", "");
    assert_eq!(reasons(EXPRESS, &[removed]), ["orders.js:3 Removes the route POST /api/orders."]);
    assert_eq!(
        reasons(EXPRESS, &[Replace("orders.js", "'/orders'", "'/carts'")]),
        ["orders.js:3 Renames the route POST /api/orders to POST /api/carts."]
    );
    assert_eq!(
        reasons(EXPRESS, &[Replace("app.js", "/api", "/v2")])[0],
        "orders.js:2 Renames the route GET /api/orders/:id to GET /v2/orders/:id."
    );
    let fast_api = [("api.py", "\n@app.get('/orders')\ndef orders(): pass")];
    assert_eq!(
        reasons(&fast_api, &[Replace("api.py", "/orders", "/carts")]),
        ["api.py:2 Renames the route GET /orders to GET /carts."]
    );
    let by_constant = [Replace("app.js", "app.use('/api'", "const API = '/api';\napp.use(API")];
    assert_eq!(reasons(EXPRESS, &by_constant), [""; 0]);
    let flask = [("a.py", "\n@app.route('/a', methods=['GET', 'POST'])\ndef a(): pass")];
    assert_eq!(
        reasons(&flask, &[Replace("a.py", ", 'POST'", "")]),
        ["a.py:2 Removes the route POST /a."]
    );
    let astro = [("src/pages/a.astro", "<p>Hello</p>")];
    assert_eq!(
        reasons(&astro, &[Rename(astro[0].0, "src/pages/b.astro")]),
        ["src/pages/b.astro:1 Renames the route /a to /b."]
    );
    let next = [
        ("app/a/route.ts", "export function GET() {}"),
        ("app/b/page.tsx", "export default () => 1"),
    ];
    assert_eq!(
        reasons(&next, &[Rename(next[0].0, "app/c/route.ts"), Remove(next[1].0)]),
        [
            "app/b/page.tsx:1 Removes the route /b.",
            "app/c/route.ts:1 Renames the route GET /a to GET /c."
        ]
    );
}

#[test]
fn a_computed_path_hides_no_other_routes_removal() {
    let class = "@RequestMapping(\"/a\") class A {\n@GetMapping(\"/b\") void b() {}\n@GetMapping(\"/c\") void c() {}\n}";
    let remove = Replace("A.java", "@GetMapping(\"/c\") void c() {}", "");
    let rewritten = class.replace("\"/b\"", "Paths.B").replace("@GetMapping(\"/c\")", "");
    assert_eq!(
        reasons(&[("A.java", class)], &[Write("A.java", &rewritten)]),
        ["A.java:3 Removes the route GET /a/c."]
    );
    assert_eq!(
        reasons(&[("A.java", &class.replace("\"/a\"", "Paths.A"))], &[remove]),
        ["A.java:3 Removes the route GET /…/c."]
    );
}

#[test]
fn a_route_that_is_still_served_is_no_hazard() {
    let moved = [
        Replace("orders.js", "router.post('/orders', () => 2);", ""),
        Replace("app.js", "app.use(", "app.post('/api/orders', () => 2);\napp.use("),
    ];
    let reworded = [Replace("orders.js", "router.post('/orders'", "serve(router, '/orders'")];
    for edits in [&moved[..], &reworded, &[Replace("orders.js", ":id", ":orderId")]] {
        assert_eq!(reasons(EXPRESS, edits), [""; 0]);
    }
    let spring =
        [("A.java", "@RequestMapping(\"/a\") class A {\n@GetMapping(\"/b\") void b() {}\n}")];
    let own_constant = "@RequestMapping(A.PATH) class A { static final String PATH = \"/a\";";
    for edit in [
        Replace("A.java", "@RequestMapping(\"/a\") class A {", own_constant),
        Replace("A.java", "\"/b\"", "Paths.B"),
        Replace("A.java", "\"/a\"", "Paths.A"),
    ] {
        assert_eq!(reasons(&spring, &[edit]), [""; 0]);
    }
    let plain_react = [("package.json", "{}"), ("src/pages/Cart.tsx", "export default () => 1")];
    assert_eq!(reasons(&plain_react, &[Remove(plain_react[1].0)]), [""; 0]);
}

#[test]
fn a_constant_is_a_limit_by_its_name() {
    for (path, text, expected) in [
        (
            "a.ts",
            "\nexport const TIMEOUT_MS = 30_000, B = 1;",
            "a.ts:2 Lowers TIMEOUT_MS from 30_000 to 3_000.",
        ),
        (
            "a.ts",
            "const db = connect({\n  poolSize: 30,\n});",
            "a.ts:2 Lowers poolSize from 30 to 3.",
        ),
        (
            "a.go",
            "package a\nconst readTimeout = 30 * time.Second",
            "a.go:2 Lowers readTimeout from 30 x time.Second to 3 x time.Second.",
        ),
        ("A.kt", "const val TIMEOUT_MS = 30L", "A.kt:1 Lowers TIMEOUT_MS from 30L to 3L."),
        (
            "a.rs",
            "fn f() {\n    get().timeout(Duration::from_secs(30));\n}",
            "a.rs:2 Lowers timeout from 30 to 3.",
        ),
        ("a.ts", "export const MARGIN = 30;", ""),
    ] {
        assert_eq!(reasons(&[(path, text)], &[Replace(path, "30", "3")]).concat(), expected);
    }
}

#[test]
fn variables_are_looked_for_in_the_code() {
    let files = [("prod.env", "TAX_URL=a\nLOG=b"), ("tax.py", "\nurl = os.environ['TAX_URL']")];
    assert_eq!(
        reasons(
            &files,
            &[Write("prod.env", "LOG=b"), Write("key.js", "use(process.env.API_KEY);")]
        ),
        [
            "key.js:1 Reads the variable API_KEY with no default, and no file here sets it.",
            "prod.env:1 Removes the variable TAX_URL, which tax.py:2 still reads."
        ]
    );
}

#[test]
fn a_timeout_that_a_function_passes_is_a_limit_and_its_page_size_is_not() {
    let files = [("tax.py", "\ndef tax():\n    return get('u', timeout=30, limit=50)")];
    assert_eq!(
        reasons(&files, &[Replace("tax.py", "30", "1")]),
        ["tax.py:3 Lowers timeout from 30 to 1."]
    );
    assert_eq!(reasons(&files, &[Replace("tax.py", "50", "5")]), [""; 0]);
}

#[test]
fn a_reference_that_the_runtime_or_a_comment_answers_for_is_not_broken() {
    let polyfill = "function structuredClone(x) { return x; }\n";
    let text = format!("{polyfill}export const f = (x) => structuredClone(x);");
    assert!(!report(&[("a.js", &text)], &[Replace("a.js", polyfill, "")]).is_breaking());

    for (comment, is_breaking) in [("", true), ("// changegraph: allow", false)] {
        let user = format!("{comment}\nimport {{ pad }} from './gen';\n\nexport const x = pad();");
        let files = [("gen.ts", "export function pad() {}"), ("a.ts", &user)];
        assert_eq!(report(&files, &[Remove("gen.ts")]).is_breaking(), is_breaking);
    }
}
