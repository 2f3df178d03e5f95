//! Which change is named, and which ones tie.

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{advise, rank};

use crate::builder::{DAY, HOUR, alert, crash, edit, files, unrelated};
use crate::{check, name, names, ranked};

/// The suspect, else `nobody` and the changes that tie.
fn suspect(snapshot: &Snapshot) -> String {
    let ranking = rank(snapshot);
    let tied = Vec::from_iter(ranking.contenders().map(|candidate| candidate.subject));
    match advise(snapshot, &ranking).suspect {
        Some(suspect) => name(suspect.subject),
        None if tied.len() > 1 => format!("nobody of {}", names(tied)),
        None => "nobody".to_owned(),
    }
}

#[test]
fn a_penalty_or_nearness_puts_one_change_ahead() {
    check(
        suspect,
        [
            ("likely", crash().ship([edit(60), edit(85)], 10), "#1"),
            ("the other misses the stack", crash().ship([edit(500), unrelated()], 10), "#1"),
            (
                "the other is documentation",
                alert().ship([unrelated(), files(&["docs/a.md"])], 10),
                "#1",
            ),
            ("13 against 6", crash().ship([edit(85), edit(500)], 10), "#1"),
            ("7 against 6", crash().ship([edit(95), edit(500)], 10), "nobody of #1 #2"),
            (
                "as near as each other",
                crash().ship([edit(58), edit(62), edit(500)], 10),
                "nobody of #2 #1",
            ),
            (
                "near, against a flag",
                crash().ship([edit(85)], 10).record("flag", "cache", 12),
                "#1",
            ),
            (
                "not near, against a flag",
                crash().ship([edit(500)], 10).record("flag", "cache", 12),
                "nobody of #1 cache",
            ),
            ("nothing explains it", crash().ship([unrelated()], 10), "nobody"),
        ],
    );
}

#[test]
fn timing_takes_a_head_start_of_30_minutes_and_three_times_the_delay() {
    let flags = |old, new| alert().record("flag", "old", old).record("flag", "new", new);
    check(
        suspect,
        [
            ("30 minutes", flags(35, 5), "new"),
            ("29 minutes", flags(34, 5), "nobody of new old"),
            ("three times", flags(80, 20), "new"),
            ("under three times", flags(79, 20), "nobody of new old"),
        ],
    );
}

#[test]
fn timing_alone_names_a_change_for_two_hours() {
    let refused = || alert().saying("connect ECONNREFUSED 10.0.0.7:5432");
    check(
        suspect,
        [
            ("2 h", alert().ship([unrelated()], 2 * HOUR), "#1"),
            ("over 2 h", alert().ship([unrelated()], 2 * HOUR + 1), "nobody"),
            ("code, when a peer fails", refused().ship([unrelated()], 10), "nobody"),
            ("a flag, when a peer fails", refused().record("flag", "cache", 10), "cache"),
            (
                "the release before failed too",
                alert().fired(5 * DAY).ship([unrelated()], 10),
                "nobody",
            ),
        ],
    );
}

#[test]
fn history_a_title_and_a_folder_break_no_tie() {
    let titled = unrelated().with_words(&["title", "message"], &["coupon", "expiry"]);
    let (own, shared) = (files(&["apps/web/a.js"]), files(&["packages/money/a.js"]));
    check(
        suspect,
        [
            (
                "history",
                alert().ship([files(&["a.js"]), unrelated()], 10).with_causes_in("a.js", 3),
                "nobody of #1 #2",
            ),
            (
                "a title",
                alert().ship([titled, unrelated().with_words(&[], &[])], 10),
                "nobody of #1 #2",
            ),
            ("a folder", alert().in_monorepo().ship([own, shared], 10), "nobody of #1 #2"),
        ],
    );
}

#[test]
fn a_latent_change_is_named_if_it_leads_and_nothing_else_just_changed() {
    let one = || crash().ship([edit(60)], 2 * DAY).ship([unrelated()], DAY);
    let two =
        |first, second| crash().ship([edit(first), edit(second)], 2 * DAY).ship([unrelated()], DAY);
    check(
        suspect,
        [
            ("alone", one(), "#1"),
            ("22 against 19", two(60, 61), "#1"),
            ("as near as another", two(58, 62), "nobody"),
            ("a flag within 2 h", one().record("flag", "cache", HOUR), "cache"),
            ("a flag before that", one().record("flag", "cache", 3 * HOUR), "#1"),
        ],
    );
}

#[test]
fn a_confirmed_cause_becomes_the_suspect_and_moves_no_rank() {
    let story = || crash().ship([edit(60), unrelated()], 10);
    check(
        suspect,
        [
            ("another change", story().confirmed(Some(2)), "#2"),
            ("no change", story().confirmed(None), "nobody"),
        ],
    );

    let snapshot = story().confirmed(Some(2)).snapshot();
    let singled_out = advise(&snapshot, &rank(&snapshot)).singled_out;
    assert_eq!(names(singled_out.map(|suspect| suspect.subject)), "#1");
    assert_eq!(ranked(&snapshot), "#1 #2");
}

#[test]
fn nobody_is_named_while_the_environment_is_unknown() {
    assert_eq!(suspect(&crash().ship([edit(60)], 10).without_environment().snapshot()), "nobody");
}
