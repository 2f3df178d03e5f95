use changegraph_domain::DeployWitness::{Forge, Pipeline, Platform};
use changegraph_domain::snapshot::Activation;
use changegraph_timeline::log::{self, Ancestry, Declared, Entry, Standing, doubtful_steps};
use uuid::Uuid;

use crate::{minute, sha};

/// Each report is `MINUTE SOURCE KIND DEPLOYMENT`. A deployment's first letter is its commit.
fn reports(text: &str) -> Vec<Entry> {
    let report = |(number, line): (u128, &str)| {
        let [at, source, kind, deployment] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let at = minute(at.parse().unwrap());
        Entry {
            id: Uuid::from_u128(number),
            project: source.to_owned(),
            witness: match source {
                "platform" => Platform,
                "job" => Pipeline,
                _ => Forge,
            },
            activation: Activation {
                deployment: deployment.to_owned(),
                sha: Some(sha(&deployment[..1])),
                url: None,
                kind: kind.parse().unwrap(),
                built_at: at,
                at,
            },
            standing: Standing::Served,
        }
    };
    (0..).zip(text.split(", ")).map(report).collect()
}

fn decide(reports: Vec<Entry>, ancestry: &Ancestry) -> Vec<Entry> {
    log::decide(reports, ancestry, &Declared::new())
}

/// `<` marks a rollback, `?` a staged build and `=` a duplicate.
fn shown(log: &[Entry]) -> String {
    let show = |Entry { activation, standing, .. }: &Entry| {
        let mark = match (standing, activation.kind.as_ref()) {
            (Standing::Staged, _) => "?",
            (Standing::Duplicate, _) => "=",
            (_, "rollback") => "<",
            _ => "",
        };
        format!("{mark}{}", activation.deployment)
    };
    log.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_log_is_the_same_in_any_order_of_reports() {
    for (text, expected) in [
        // A build is a deploy until the project shows that it promotes.
        ("0 platform build a1, 10 platform build b1", "a1 b1"),
        ("0 platform build a1, 1 platform promotion a1, 10 platform build b1", "a1 ?b1"),
        (
            "0 platform build a1, 5 platform build b1, 6 platform rollback a1, 9 platform build c1",
            "a1 b1 <a1 ?c1",
        ),
        // A rolling release begins, and is completed or aborted.
        ("0 platform promotion a1, 5 platform promotion b1, 9 platform promotion b1", "a1 b1 =b1"),
        ("0 platform promotion a1, 5 platform promotion b1, 9 platform rollback a1", "a1 b1 <a1"),
        // Several sources tell of one deploy, or of two.
        ("0 forge promotion a3, 1 job promotion a2, 2 platform promotion a1", "=a3 =a2 a1"),
        ("0 platform promotion a1, 61 job promotion a2", "a1 a2"),
        ("0 job promotion a1, 5 job promotion a2", "a1 a2"),
        ("0 forge promotion a1, 90 forge promotion a1", "a1 =a1"),
        // Of a staged build, only a deploy job knows that it serves.
        ("0 platform promotion a1, 5 platform build b1, 6 forge promotion b2", "a1 ?b1 =b2"),
        ("0 platform promotion a1, 5 platform build b1, 6 job promotion b2", "a1 ?b1 b2"),
        // Going back is a rollback, and going forward again is not.
        (
            "0 job promotion a1, 5 job promotion b1, 9 job promotion a2, 12 job promotion b2",
            "a1 b1 <a2 b2",
        ),
        (
            "0 platform promotion a1, 1 job promotion a2, 5 job promotion b1, 9 job promotion a3",
            "a1 =a2 b1 <a3",
        ),
        ("0 platform promotion a1, 5 platform promotion b1, 90 forge promotion a2", "a1 b1 <a2"),
        // A cluster repeats what is live, and lists the outgoing image beside the new one.
        ("0 job promotion a, 5 job rollout a, 6 job failed_rollout a", "a =a =a"),
        ("0 job promotion a, 4 job rollout b, 5 job promotion a, 5 job promotion b", "a b =a b"),
        ("0 job promotion a, 5 job promotion b, 9 job promotion a, 9 job promotion b", "a b =b <a"),
        // An old image that is still listed at a later sync has not come back, unless it is alone.
        (
            "0 job promotion a, 5 job promotion a, 5 job promotion b, \
             8 job rollout a, 8 job rollout b, 9 job promotion a, 9 job promotion b",
            "a =a b =a =b =a =b",
        ),
        ("0 job promotion a, 5 job promotion a, 5 job promotion b, 9 job promotion a", "a =a b <a"),
        (
            "0 job promotion a, 4 forge rollout b, 5 forge failed_rollout b, 9 job promotion a",
            "a b b =a",
        ),
        // A forge's deployment that never started has shipped nothing.
        ("0 forge promotion a, 5 forge failed_rollout b", "a =b"),
        // A chart's version counts until it has come with an image, and then only as a way back to one.
        ("0 job promotion a-chart:1, 90 job promotion b-chart:2", "a-chart:1 b-chart:2"),
        (
            "0 job promotion b, 1 job promotion a-chart:1, 90 job rollback a-chart:1",
            "b =a-chart:1 =a-chart:1",
        ),
        ("0 job promotion a, 5 job promotion b, 9 job rollback a-chart:1", "a b <a-chart:1"),
        // An image may be named for a branch that has the same word.
        ("0 job promotion a, 5 job promotion b-fix-chart-colours", "a b-fix-chart-colours"),
        // What is live again after another release was tried has been gone back to.
        (
            "0 job promotion a, 5 job failed_rollout b, 9 job promotion a, 12 job promotion a",
            "a b <a =a",
        ),
    ] {
        let mut reports = reports(text);
        for _ in 0..reports.len() {
            reports.rotate_left(1);
            assert_eq!(shown(&decide(reports.clone(), &Ancestry::new())), expected, "{text}");
        }
    }
}

#[test]
fn an_ancestor_that_was_never_live_is_a_rollback_once_git_says_so() {
    let reports = reports(
        "0 job promotion c1, 5 job promotion b1, 9 job promotion b2, 12 platform promotion d1",
    );

    let steps = doubtful_steps(&decide(reports.clone(), &Ancestry::new()));

    assert_eq!(steps, [(sha("c"), sha("b"))]);
    assert_eq!(shown(&decide(reports, &steps.into_iter().collect())), "c1 <b1 b2 d1");
}

#[test]
fn of_the_images_in_a_first_report_the_latest_commit_is_live() {
    let reports = reports("0 job promotion a, 0 job promotion b, 0 job promotion c");

    // Each is an ancestor of the one before it, which git says a step at a time.
    let mut ancestry = Ancestry::new();
    for _ in 0..3 {
        let steps = doubtful_steps(&decide(reports.clone(), &ancestry));
        ancestry.extend(steps.into_iter().filter(|(old, new)| old < new));
    }

    assert_eq!(shown(&decide(reports, &ancestry)), "c b a");
}

#[test]
fn a_rollback_has_the_age_of_its_codes_first_build() {
    let log = decide(
        reports("0 job promotion a1, 5 job promotion b1, 9 job promotion a2"),
        &Ancestry::new(),
    );

    assert_eq!((log[2].activation.built_at, log[2].activation.at), (minute(0), minute(9)));
}
