//! No cache changes an answer: a snapshot has the same bytes whatever was ranked before it.

use changegraph_domain::{CommitSha, Failure};
use changegraph_enrich::{Delivered, Deploy, Regression, from_checkout};
use changegraph_git::Repository;
use changegraph_symbols::Engine;
use changegraph_traces::read_symptom;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;

use crate::harness::{HOUR, Story, time};

/// Two have the same text at first, and so the same blob.
const FILES: [&str; 4] = ["src/cart.js", "src/tax.js", "src/cart.ts", "config/app.yaml"];
const START: &str = "import { rate } from './tax.js';\nexport function total(cart) {\n  const sum = cart.sum;\n  \
    return sum * rate(cart.region);\n}\nexport function rate(region) {\n  check(region);\n  return rates[region];\n}\n";
/// Some leave a syntax error, around which a parse can depend on the one before it.
const LINES: [&str; 8] = [
    "  // a note",
    "  const maxCents = cart.limit;",
    "  throw new Error('could not reserve stock for order');",
    "  for (const id of ids) { await db.query(id); }",
    "timeout: 30",
    "} else {",
    "/* open",
    "function (",
];
const SYMPTOMS: [&str; 3] =
    ["maxCents is undefined", "could not reserve stock for order 7", "Latency is high in the cart"];

#[derive(Debug, Clone)]
enum Edit {
    Insert(Index, &'static str),
    Remove(Index),
    /// Takes a block to the end of another file.
    Move(Index, &'static str),
}

#[derive(Debug, Clone)]
struct Question {
    commits: [Index; 2],
    frames: Vec<(&'static str, u32)>,
    symptom: &'static str,
}

fn edits() -> impl Strategy<Value = (&'static str, Edit)> {
    let edit = prop_oneof![
        3 => (any::<Index>(), select(&LINES[..])).prop_map(|(at, line)| Edit::Insert(at, line)),
        1 => any::<Index>().prop_map(Edit::Remove),
        1 => (any::<Index>(), select(&FILES[..])).prop_map(|(at, to)| Edit::Move(at, to)),
    ];
    (select(&FILES[..]), edit)
}

fn questions() -> impl Strategy<Value = Question> {
    (any::<[Index; 2]>(), vec((select(&FILES[..3]), 1..12_u32), 0..3), select(&SYMPTOMS[..]))
        .prop_map(|(commits, frames, symptom)| Question { commits, frames, symptom })
}

/// Returns its commits, oldest first.
fn write_history(story: &mut Story, commits: &[Vec<(&'static str, Edit)>]) -> Vec<CommitSha> {
    let mut files =
        std::collections::BTreeMap::from(FILES.map(|it| (it, Vec::from_iter(START.lines()))));
    let mut shas = Vec::new();
    for (number, edits) in (0..).zip([&Vec::new()].into_iter().chain(commits)) {
        for (path, edit) in edits {
            let lines = files.get_mut(path).unwrap();
            lines.push("end();");
            match edit {
                Edit::Insert(at, line) => lines.insert(at.index(lines.len()), line),
                Edit::Remove(at) => drop(lines.remove(at.index(lines.len()))),
                Edit::Move(at, to) => {
                    let block = lines.split_off(at.index(lines.len()));
                    files.get_mut(to).unwrap().extend(block);
                }
            }
        }
        files.iter().for_each(|(path, lines)| _ = story.write(path, &lines.join("\n")));
        story.write("VERSION", &number.to_string());
        shas.push(
            story
                .commit(&format!("Change the cart, part {number}"), HOUR - number)
                .parse()
                .unwrap(),
        );
    }
    shas
}

impl Question {
    fn range(&self, shas: &[CommitSha]) -> [CommitSha; 2] {
        let good = self.commits[0].index(shas.len() - 1);
        [shas[good].clone(), self.commits[1].get(&shas[good + 1..]).clone()]
    }

    fn failure(&self) -> Failure {
        let frames =
            self.frames.iter().map(|(path, line)| format!("\n    at total (/app/{path}:{line}:3)"));
        read_symptom(Some(&format!("Error: {}{}", self.symptom, String::from_iter(frames))), None)
    }

    fn snapshot(&self, shas: &[CommitSha], with: (&Repository, &Engine)) -> String {
        let ([good, bad], repo) = (self.range(shas), "acme/shop".parse().unwrap());
        let regression = Regression { repo, root: None, good, bad, failure: self.failure() };
        serde_json::to_string(&from_checkout(with, regression).unwrap()).unwrap()
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn a_warm_cache_gives_the_bytes_of_a_cold_one(
        commits in vec(vec(edits(), 1..4), 2..8),
        questions in vec(questions(), 6),
    ) {
        let mut story = Story::undeployed(&["src/other.js"]);
        let shas = write_history(&mut story, &commits);
        let dir = story.git(&["rev-parse", "--show-toplevel"]);
        let open = || Repository::open(dir.as_ref()).unwrap();
        let parses = tempfile::tempdir().unwrap();
        let (shared, engine) = (open(), Engine::with_cache_folder(parses.path()));

        let [previous, sha] = questions[0].range(&shas);
        Deploy { sha, at: time(0), previous }.prepare(&shared, &Delivered::default(), || true).unwrap();
        let cold = questions.iter().map(|it| it.snapshot(&shas, (&open(), &Engine::in_memory())));
        let cold = Vec::from_iter(cold);
        for (question, cold) in questions.iter().zip(&cold).cycle().take(2 * questions.len()) {
            prop_assert_eq!(&question.snapshot(&shas, (&shared, &engine)), cold);
        }
    }
}
