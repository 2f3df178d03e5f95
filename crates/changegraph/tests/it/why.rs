//! `why` and `eval`: a checkout and a trace, with no database.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Crash, DAY, HOUR, Install, Package, Story, frame, stderr};

const PRICING: &str = "import { RATE, tax } from './tax.js';

export function total(cart) {
  if (!cart) return 0;
  const net = cart.price * RATE;
  return net + tax(cart.region.code);
}

export function label(cart) {
  return cart.name;
}
";
const TAX: &str = "export const RATE = 1;

export function tax(code) {
  return code === 'EU' ? 20 : 0;
}

export function unused() {
  return 1;
}
";
const CRASHING: &str = "  return net + tax(cart.region.code);";

struct Checkout {
    story: Story,
    good: String,
    offline: Install,
}

impl Checkout {
    fn new() -> Self {
        let mut story = Story::new();
        let good =
            story.write("src/pricing.js", PRICING).write("src/tax.js", TAX).squash(100, 19 * DAY);
        Self { story, good, offline: Install::with_private_postgres() }
    }

    fn land(&mut self, number: u64, path: &str, old: &str, new: &str) -> String {
        self.story.replace(path, old, new).squash(number, 9 * HOUR - number as i64)
    }

    fn dir(&self) -> String {
        self.story.url().replace("file://", "")
    }

    fn line(&self) -> usize {
        let text = self.story.git(&["show", "HEAD:src/pricing.js"]);
        text.lines().position(|line| line.contains("cart.region")).unwrap() + 1
    }

    fn trace(&self) -> String {
        format!(
            "TypeError: cart is undefined\n    at total (/app/src/pricing.js:{}:32)\n",
            self.line()
        )
    }

    fn run(&self, options: &[&str], trace: &[u8]) -> String {
        let output = self
            .offline
            .run(&[&["why", "--repo", &self.dir(), "--good", &self.good], options].concat(), trace);
        assert!(output.status.success(), "{}", stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    fn why(&self) -> Package {
        Package::new(serde_json::from_str(&self.run(&["--json"], self.trace().as_bytes())).unwrap())
    }
}

#[test]
fn r13_a_deleted_guard_a_helper_and_a_constant_outrank_the_rest_of_the_file() {
    let mut checkout = Checkout::new();
    checkout.land(1, "src/pricing.js", "  if (!cart) return 0;\n", "");
    checkout.land(2, "src/tax.js", "? 20", "? 21");
    checkout.land(3, "src/tax.js", "RATE = 1", "RATE = 2");
    checkout.land(4, "src/pricing.js", "cart.name", "cart.title");
    checkout.land(5, "src/tax.js", "return 1", "return 2");

    let package = checkout.why();

    assert_eq!(package.ranked(), [1, 2, 3, 4, 5]);
    package
        .assert_says("FACT", "changed tax at src/tax.js:4, which total uses on the crashing line");
    package.assert_says("FACT", "but outside that function");
    assert_eq!(package.penalties(5), ["no_overlap"]);
    assert!(!checkout.offline.path("data").exists());
}

#[test]
fn r12_the_line_is_carried_through_a_formatter_and_an_ignored_commit() {
    let mut checkout = Checkout::new();
    checkout.land(1, "src/pricing.js", CRASHING, "  return net + tax(cart.region.code, 'net');");
    checkout.land(
        2,
        "src/pricing.js",
        "tax(cart.region.code, 'net');",
        "tax(\n    cart.region.code, // ISO\n    \"net\",\n  )",
    );

    let package = checkout.why();
    assert_eq!((package.ranked(), &package["verdict"]), (vec![1, 2], &"likely".into()));
    assert_eq!(
        (&package.candidate(1)["components"]["overlap"], package.penalties(2)),
        (&25.0.into(), vec!["cosmetic_only"])
    );

    let ignored = checkout.land(3, "src/pricing.js", "cart.region.code", "(cart.region.code)");
    checkout
        .story
        .write(".git-blame-ignore-revs", &format!("# Parentheses\n{ignored}\n"))
        .squash(4, HOUR);
    let package = checkout.why();
    assert_eq!((package.ranked()[0], package.penalties(3)), (1, vec!["cosmetic_only"]));
}

#[test]
fn r18_a_change_in_the_next_function_is_not_likely() {
    let mut checkout = Checkout::new();
    checkout.land(1, "src/pricing.js", "cart.name", "cart.title");

    assert_eq!(checkout.why()["verdict"], "plausible");
}

#[test]
fn a_pasted_trace_a_sentry_event_and_the_service_give_the_same_ranks() {
    let mut checkout = Checkout::new();
    checkout.story.deploy(18 * DAY);
    checkout.land(1, "src/pricing.js", "net + tax", "net - tax");
    checkout.land(2, "src/tax.js", "? 20", "? 21");
    checkout.land(3, "src/pricing.js", "cart.name", "cart.title");
    checkout.story.deploy(10);
    let scores = |candidates: &Value| {
        Vec::from_iter(
            candidates
                .as_array()
                .unwrap()
                .iter()
                .map(|it| (it["sha"].clone(), it["score"].clone())),
        )
    };
    let crash =
        Crash { frames: vec![frame("src/pricing.js", checkout.line())], ..checkout.story.crash() };
    let from_the_service = scores(&checkout.story.rank(crash.clone())["candidates"]);

    let trace = checkout.trace();
    let prefixed: String =
        trace.lines().map(|line| format!("web-1  | \u{1b}[31m{line}\u{1b}[0m\r\n")).collect();
    let utf16: Vec<_> =
        format!("\u{feff}{trace}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let log_line = json!({ "level": "error", "message": "failed", "stack": trace }).to_string();
    let webhook = crash.delivery().body;
    let event = serde_json::from_slice::<Value>(&webhook).unwrap()["data"]["event"].to_string();
    for input in [
        trace.as_bytes(),
        prefixed.as_bytes(),
        &utf16,
        log_line.as_bytes(),
        event.as_bytes(),
        &webhook,
    ] {
        let package: Value = serde_json::from_str(&checkout.run(&["--json"], input)).unwrap();
        assert_eq!(
            scores(&package["candidates"]),
            from_the_service,
            "{}",
            String::from_utf8_lossy(input)
        );
    }
}

#[test]
fn outside_any_function_distance_decides() {
    let mut checkout = Checkout::new();
    let script: String = (1..=40).map(|line| format!("const v{line} = load({line});\n")).collect();
    checkout.good = checkout.story.write("src/boot.js", &script).squash(99, 18 * DAY);
    checkout.land(1, "src/boot.js", "load(18)", "load()");
    checkout.land(2, "src/boot.js", "load(35)", "load()");

    let json = checkout.run(&["--json"], b"Error: no\n    at /app/src/boot.js:20:1\n");

    assert_eq!(Package::new(serde_json::from_str(&json).unwrap()).ranked(), [1, 2]);
}

#[test]
fn r15_text_with_no_frames_is_ranked_on_its_message() {
    let mut checkout = Checkout::new();
    checkout.land(1, "src/tax.js", "? 20", "? rates.vatPercent");
    checkout.land(2, "src/pricing.js", "cart.name", "cart.title");

    let json = checkout.run(&["--json"], b"TypeError: vatPercent is not a number");

    let package = Package::new(serde_json::from_str(&json).unwrap());
    assert_eq!(
        (package.ranked(), package.penalties(2), &package["verdict"]),
        (vec![1, 2], vec![], &"plausible".into())
    );
    package.assert_says("FACT", "The message has \"vatPercent\"");
    package.assert_says("UNKNOWN", "no stack frames");
}

#[test]
fn markdown_keeps_a_title_as_text() {
    let mut checkout = Checkout::new();
    checkout.story.replace("src/pricing.js", "net + tax", "net - tax").squash_titled(
        1,
        "[Pay](https://example.com) <b>now</b>",
        HOUR,
    );

    let markdown = checkout.run(&["--markdown"], checkout.trace().as_bytes());

    assert!(
        markdown.contains(r"## 1. #1 \[Pay\](https://example.com) \<b\>now\</b\>"),
        "{markdown}"
    );
    assert!(markdown.contains(&format!("```diff\n- {CRASHING}\n+ ")), "{markdown}");
}

#[test]
fn bad_input_exits_with_2_and_says_what_to_do() {
    let mut checkout = Checkout::new();
    checkout.land(1, "src/tax.js", "? 20", "? 21");
    let (dir, shallow) = (checkout.dir(), checkout.offline.path("shallow").display().to_string());
    checkout.story.git(&["clone", "--depth=1", &checkout.story.url(), &shallow]);
    let trace = checkout.offline.path("trace.txt").display().to_string();
    fs::write(&trace, checkout.trace()).unwrap();

    for (args, advice) in [
        (vec!["--repo", &dir, "--good", "HEAD~"], "the trace is empty"),
        (vec!["--repo", &dir, "--good", "--output=x"], "names no commit"),
        (vec!["--repo", &shallow, "--good", &checkout.good], "--unshallow"),
        (vec!["--repo", "/nonexistent", "--good", "HEAD~"], "is not in a git repository"),
        (vec!["--repo", &dir, "--good", "HEAD", "--bad", "HEAD~", "--trace", &trace], "swapped"),
    ] {
        let message = checkout.offline.failure(&[&["why"], &args[..]].concat());
        assert!(message.contains(advice), "{args:?}: {message}");
    }
}

#[test]
fn eval_counts_hits_and_lists_misses() {
    let mut checkout = Checkout::new();
    let first = checkout.land(1, "src/pricing.js", "net + tax", "net - tax");
    let second = checkout.land(2, "src/tax.js", "? 20", "? 21");
    for number in 3..13 {
        checkout.story.edit("src/search.js", number).squash(number as u64, HOUR);
    }
    let clones = checkout.offline.path("clones");
    checkout.story.git(&["clone", "--bare", ".", clones.join("acme/shop").to_str().unwrap()]);
    let case = |id, culprit| json!({ "id": id, "repo": "acme/shop", "good": checkout.good, "bad": "main", "culprit": culprit, "trace": checkout.trace() });
    let cases = checkout.offline.path("cases.jsonl");
    fs::write(&cases, format!("{}\r\n\r\n{}\r\n", case("hit", &first), case("miss", &second)))
        .unwrap();

    let report = checkout.offline.json(&[
        "eval",
        "--cases",
        cases.to_str().unwrap(),
        "--repos",
        clones.to_str().unwrap(),
    ]);

    let [usual, wide, innocent] = [0, 1, 2].map(|index| &report["sets"][index]);
    assert_eq!(
        (&usual["top1"], &usual["top3"], &usual["mrr"]),
        (&1.into(), &2.into(), &0.75.into())
    );
    assert_eq!(
        (&usual["misses"][0]["id"], &usual["misses"][0]["rank"]),
        (&"miss".into(), &2.into())
    );
    assert_eq!((&wide["cases"], &innocent["cases"]), (&0.into(), &2.into()));
}
