use std::fs;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::harness::{CART, CRASHING_LINE, HOUR, Install, Story, stderr};

/// The snapshot and the package, as they are served.
fn served() -> (String, String) {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash_titled(1, "Round the total in € \u{1b}[31m", 3 * HOUR);
    story.edit(CART, 5).squash(2, 2 * HOUR);
    story.deploy(10);
    let crash = story.crash();
    story.edit(CART, CRASHING_LINE).squash(3, -20);
    story.deliveries.push(crash.delivery());
    story.tell(|tenant| {
        (tenant.get(&tenant.newest("snapshot")).text, tenant.get(&tenant.newest("evidence")).text)
    })
}

#[test]
fn a_snapshot_gives_the_same_bytes_however_it_was_saved_and_needs_no_database() {
    let (snapshot, package) = served();
    let offline = Install::with_private_postgres();
    let indented =
        format!("{:#}", serde_json::from_str::<Value>(&snapshot).unwrap()).replace('\n', "\r\n");
    let with_mark = format!("\u{feff}{snapshot}");
    let utf16: Vec<_> = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for saved in [snapshot.as_bytes(), indented.as_bytes(), with_mark.as_bytes(), &utf16] {
        let file = offline.path("snapshot.json");
        fs::write(&file, saved).unwrap();
        let output = offline.run(&["replay", "--json", file.to_str().unwrap()], b"");
        assert_eq!(String::from_utf8_lossy(&output.stdout), package, "{}", stderr(&output));
    }

    assert!(package.contains(&format!(
        "\"input_hash\":\"sha256:{}\"",
        hex::encode(Sha256::digest(&snapshot))
    )));
    assert!(!offline.path("data").exists());
    let text =
        String::from_utf8(offline.run(&["replay", "-"], snapshot.as_bytes()).stdout).unwrap();
    assert!(text.contains("1. #1 Round the total") && !text.contains('\u{1b}'), "{text}");
    insta::assert_snapshot!("report", text);
}

#[test]
fn what_is_no_snapshot_is_refused_with_the_cause() {
    let offline = Install::with_private_postgres();
    let file = offline.path("snapshot.json");
    let path = file.to_str().unwrap();
    assert!(offline.failure(&["replay", path]).contains("could not read"));

    for (contents, cause) in [
        ("", "it is not a snapshot"),
        (r#"{"format": 1}"#, "missing field `incident`"),
        (r#"{"format": 99}"#, "snapshot format 99"),
        (r#"{"verdict": "likely"}"#, "it is an evidence package"),
    ] {
        fs::write(&file, contents).unwrap();
        let message = offline.failure(&["replay", path]);
        assert!(message.contains(cause), "{message}");
    }
}
