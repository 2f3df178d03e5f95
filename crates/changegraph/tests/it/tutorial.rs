//! The tutorial's commands, as a reader would type them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Install, eventually, get, stderr};

const PAGE: &str = include_str!("../../../../docs/tutorial.md");

#[test]
fn its_commands_lead_to_the_suspect_that_it_names() {
    let mut blocks = PAGE.split("```sh\n").skip(1).map(|it| it.split_once("```").unwrap().0);
    assert_eq!(blocks.next(), Some("changegraph serve\n"));
    let install = Install::new();
    let server = install.serve();
    let script = String::from_iter(blocks).replace("http://127.0.0.1:8080", &server.url);

    let (home, changegraph) = (install.path("home"), install.command(&[]));
    fs::create_dir(&home).unwrap();
    fs::write(home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com").unwrap();
    let bin = Path::new(changegraph.get_program()).parent().unwrap().display();
    let output = Command::new("sh")
        .args(["-ec", &script])
        .envs(changegraph.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()))
        .env("HOME", &home)
        .current_dir(&home)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", stderr(&output));

    let printed = String::from_utf8(output.stdout).unwrap();
    let read =
        |path: &str| get(&format!("{}/api/v1/{path}", server.url), printed.lines().last()).json();
    eventually("it is ranked", || (read("status")["pending"] == 0).then_some(()));
    let incident = read("incidents")["items"][0]["id"].take();
    let package = read(&format!("incidents/{}/evidence", incident.as_str().unwrap()));
    assert_eq!(package["suspect"]["title"], PAGE.split("**").nth(1).unwrap(), "{package:#}");
    assert_eq!(package["rollback"]["advice"], "roll_back");
    assert_eq!(package["rollback"]["target"]["sha"], package["last_known_good"]["sha"]);
}
