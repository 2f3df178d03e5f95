//! What to roll back to, and how to revert.

use serde_json::{Value, json};

use crate::harness::{CART, CRASHING_LINE, DAY, HOUR, Story, event};

fn advice(story: &Story) -> Value {
    story.rank(story.crash())["rollback"].clone()
}

#[test]
fn the_command_undoes_a_squash_a_merge_and_a_rebase_and_nothing_else() {
    for (method, has_mirror) in [
        ("squash", true),
        ("merge", true),
        ("rebase", true),
        ("squash", false),
        ("merge", false),
        ("rebase", false),
    ] {
        let mut story = Story::new();
        story.has_mirror = has_mirror;
        let good = story.head();
        story.edit("src/search.js", 5).squash(1, 3 * HOUR);
        let before = story.head();
        story.git(&["switch", "--create", "work"]);
        story.edit(CART, CRASHING_LINE).commit("First; $(touch x)", HOUR);
        story.edit(CART, CRASHING_LINE + 1).commit("Second", HOUR);
        story.git(&["switch", "main"]);
        match method {
            "squash" => {
                story.git(&["merge", "--squash", "work"]);
                story.commit("Totals (#2)", HOUR)
            }
            "merge" => {
                let title =
                    if has_mirror { "Totals" } else { "Merge pull request #2 from acme/work" };
                story.git_at(HOUR, &["merge", "--no-ff", "--message", title, "work"])
            }
            _ => story.git(&["merge", "--ff-only", "work"]),
        };
        story.push(HOUR);
        story.merged(2, "Totals", 2, HOUR);
        story.deploy(10);

        let rollback = advice(&story);
        assert_eq!(
            (&rollback["advice"], &rollback["target"]["sha"]),
            (&json!("roll_back"), &json!(good))
        );
        assert_eq!(rollback["warnings"], json!([]), "{method}");
        let command = rollback["revert_command"].as_str().unwrap();
        assert!(command.bytes().all(|b| b.is_ascii_alphanumeric() || b" -".contains(&b)));
        story.git(&command.split(' ').skip(1).collect::<Vec<_>>());
        assert_eq!(story.git(&["diff", &before, "HEAD"]), "", "{method}: {command}");
    }
}

#[test]
fn it_warns_of_the_migrations_that_shipped_since_and_of_no_others() {
    let mut story = Story::new();
    story.write("migrations/1_in_the_target.sql", "-").squash(1, 3 * DAY);
    story.deploy(2 * DAY);
    story.write("db/migrate/2_shipped.rb", "-").squash(2, 3 * HOUR);
    story.write("tests/migrations/helper.js", "-").squash(3, 2 * HOUR);
    story.edit(CART, CRASHING_LINE).squash(4, HOUR);
    story.deploy(10);
    let crash = story.crash();
    story.write("prisma/migrations/3_after_onset/migration.sql", "-").squash(5, -20);
    story.deploy(-30);
    story.write("migrations/4_not_deployed.sql", "-").squash(6, -40);
    let data = json!({ "service": "web", "environment": "production", "id": "m", "kind": "migration", "title": "By hand" });
    story.deliveries.push(event("change.recorded", -50, &data));

    let package = story.rank(crash);
    let rollback = &package["rollback"];
    let titles: Vec<_> =
        rollback["migrations"].as_array().unwrap().iter().map(|it| &it["title"]).collect();
    assert_eq!(titles, ["Change 2", "Change 5", "By hand"]);
    let warning = |index: usize| rollback["warnings"][index]["text"].as_str().unwrap();
    assert!(warning(0).contains("db/migrate/2_shipped.rb"));
    assert!(warning(1).starts_with("1 deploy went live after onset"));
}

#[test]
fn it_says_when_a_rollback_is_done_and_reverts_a_latent_suspect() {
    let mut done = Story::new();
    done.edit(CART, CRASHING_LINE).squash(1, HOUR);
    let bad = done.deploy(10);
    done.roll_back(&bad, "dpl_1", -15);
    assert_eq!(advice(&done)["advice"], "already_rolled_back");

    let mut latent = Story::new();
    let culprit = latent.edit(CART, CRASHING_LINE).squash(1, 3 * DAY);
    latent.deploy(2 * DAY);
    latent.edit("src/footer.js", 1).squash(2, HOUR);
    latent.deploy(10);
    let rollback = advice(&latent);
    assert_eq!(rollback["advice"], "check_first");
    assert_eq!(rollback["revert_command"], format!("git revert {culprit}"));
}
