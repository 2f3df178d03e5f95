//! Writes snapshots as they are stored, so a new field with a default needs no edit here.
//! Times are minutes before onset.

use changegraph_domain::Time;
use changegraph_domain::snapshot::Snapshot;
use serde_json::{Value, json};

pub(crate) const HOUR: i64 = 60;
pub(crate) const DAY: i64 = 24 * HOUR;
/// [`crash`] fails at line 60 of it, in a function that spans lines 30 to 90.
pub(crate) const CART: &str = "src/cart.js";

/// A service `web` with a linear history. Pull request N is commit N, and the base is commit 0.
/// Its deployments are named `v0`, `v1` and so on.
#[derive(Clone)]
pub(crate) struct Story {
    json: Value,
    changes: Vec<Value>,
    /// The commit of each activation.
    deployed: Vec<usize>,
    /// The commit that the failure names as its release.
    release: Option<usize>,
    /// A deployed commit that history lacks.
    lost: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Change(Value);

#[derive(Clone)]
pub(crate) struct Frame(Value);

pub(crate) fn time(ago: i64) -> Time {
    Time::from_timestamp(1_800_000_000 - 60 * ago, 0).unwrap()
}

fn sha(commit: usize) -> String {
    format!("c{commit:06}{}", "0".repeat(33))
}

fn activation(name: &str, kind: &str, commit: usize, ago: i64) -> Value {
    json!({ "deployment": name, "kind": kind, "sha": sha(commit), "built_at": time(ago), "at": time(ago) })
}

fn line_edit(kind: &str, line: u32) -> Value {
    json!({ "commit": sha(0), "kind": kind, "first": line, "last": line, "removed": ["old"], "added": ["new"] })
}

fn other_change(kind: &str, id: &str, ago: i64) -> Value {
    json!({ "id": id, "kind": kind, "title": "Changed", "at": time(ago) })
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}

/// A failure with no stack, on a service whose base has been live for 20 days as `v0`.
pub(crate) fn alert() -> Story {
    let json = json!({
        "format": 1,
        "incident": {
            "title": "It fails", "environment": "production", "onset": time(0), "observed_at": time(0),
            "onset_kind": "first_seen", "earlier_episodes": [],
            "failure": { "exceptions": [] }, "failure_source": "alert",
        },
        "service": { "name": "web", "basis": "mapping", "other_roots": [] },
        "deploys": { "given": false, "soak_minutes": 30, "activations": [], "unserved": [] },
        "code": { "repo": "acme/shop", "source": { "kind": "mirror" }, "merge_bases": {}, "frames": [] },
        "other_changes": [],
        "aftermath": { "is_resolved": false, "refused": [] },
    });
    Story { json, changes: Vec::new(), deployed: Vec::new(), release: None, lost: None }
        .deploy(20 * DAY)
}

/// As [`alert`], with a stack of one frame in [`CART`].
pub(crate) fn crash() -> Story {
    crash_in([frame(CART, 60).within(30, 90)])
}

/// The first frame is the one that threw.
pub(crate) fn crash_in(frames: impl IntoIterator<Item = Frame>) -> Story {
    let mut story = alert();
    story.json["incident"]["failure_source"] = "occurrence".into();
    story.json["code"]["frames"] = frames.into_iter().map(|frame| frame.0).collect();
    story
}

/// What happened.
impl Story {
    pub(crate) fn land(mut self, Change(mut change): Change, ago: i64) -> Self {
        let number = self.changes.len() + 1;
        (change["number"], change["sha"]) = (number.into(), sha(number).into());
        change["landed_at"] = json!(time(ago));
        self.changes.push(change);
        self
    }

    /// Deploys the newest commit.
    pub(crate) fn deploy(self, ago: i64) -> Self {
        let head = self.changes.len();
        self.activate("promotion", head, ago)
    }

    /// Lands the changes a minute apart, and then deploys them together.
    pub(crate) fn ship<const N: usize>(self, changes: [Change; N], ago: i64) -> Self {
        let timed = changes.into_iter().zip((1..=N as i64).rev());
        timed.fold(self, |story, (change, lead)| story.land(change, ago + lead)).deploy(ago)
    }

    pub(crate) fn roll_back(self, commit: usize, ago: i64) -> Self {
        self.activate("rollback", commit, ago)
    }

    fn activate(mut self, kind: &str, commit: usize, ago: i64) -> Self {
        let name = format!("v{}", self.deployed.len());
        let list = if ago < 0 { "later" } else { "activations" };
        push(&mut self.json["deploys"][list], activation(&name, kind, commit, ago));
        self.deployed.extend((ago >= 0).then_some(commit));
        self
    }

    /// A change with no commit: a `flag`, `config`, `env` or `migration`.
    pub(crate) fn record(mut self, kind: &str, id: &str, ago: i64) -> Self {
        push(&mut self.json["other_changes"], other_change(kind, id, ago));
        self
    }

    /// An earlier episode that lasted five minutes.
    pub(crate) fn fired(mut self, ago: i64) -> Self {
        let episode = json!({ "from": time(ago), "to": time(ago - 5) });
        push(&mut self.json["incident"]["earlier_episodes"], episode);
        self
    }

    /// Earlier incidents whose confirmed cause touched this file.
    pub(crate) fn with_causes_in(self, path: &str, count: usize) -> Self {
        self.with_causes(&json!({ "commit": { "sha": sha(0), "files": [path] } }), count)
    }

    pub(crate) fn with_causes_by(self, id: &str, count: usize) -> Self {
        self.with_causes(&json!({ "change": id }), count)
    }

    fn with_causes(mut self, culprit: &Value, count: usize) -> Self {
        let cause = json!({ "incident": "Earlier", "onset": time(30 * DAY), "culprit": culprit });
        (0..count).for_each(|_| push(&mut self.json["earlier_causes"], cause.clone()));
        self
    }

    pub(crate) fn resolved(mut self) -> Self {
        self.json["aftermath"]["is_resolved"] = true.into();
        self
    }

    /// An engineer named this pull request as the cause or, with `None`, found that no change was.
    pub(crate) fn confirmed(mut self, number: Option<usize>) -> Self {
        let commit = |number: usize| json!({ "commit": self.changes[number - 1] });
        self.json["aftermath"]["confirmed"] = number.map_or("no_change".into(), commit);
        self
    }

    /// The release after onset has taken back this pull request's lines.
    pub(crate) fn reverted(self, number: usize) -> Self {
        self.with_revert_trial(number, &"nothing_to_undo".into())
    }

    /// The release after onset has edited this pull request's lines again.
    pub(crate) fn edited_again(self, number: usize) -> Self {
        self.with_revert_trial(number, &json!({ "conflicts": [CART] }))
    }

    fn with_revert_trial(mut self, number: usize, outcome: &Value) -> Self {
        self.json["aftermath"]["revert"] =
            json!({ "change": sha(number), "on_branch": outcome, "in_later_release": outcome });
        self
    }
}

/// What the failure says, and what is known of the service.
impl Story {
    pub(crate) fn saying(mut self, message: &str) -> Self {
        self.json["incident"]["title"] = message.into();
        self.json["incident"]["failure"]["exceptions"] =
            json!([{ "message": message, "frames": [] }]);
        self
    }

    pub(crate) fn in_release(mut self, commit: usize) -> Self {
        self.json["release"] =
            json!({ "name": sha(commit), "matches": [{ "sha": sha(commit), "via": "sha" }] });
        Self { release: Some(commit), ..self }
    }

    pub(crate) fn on_route(mut self) -> Self {
        let handler = json!({ "name": "show", "path": CART, "line": 1 });
        self.json["code"]["endpoint"] = json!({ "route": "GET /cart", "handler": handler });
        self
    }

    /// `place` is `crashing_line`, `frame_function` or `flow`.
    pub(crate) fn using_key(mut self, key: &str, place: &str) -> Self {
        let found = json!({ "key": key, "path": CART, "line": 60, "place": place });
        push(&mut self.json["code"]["key_uses"], found);
        self
    }

    /// An issue that has sent no event.
    pub(crate) fn without_environment(mut self) -> Self {
        self.json["incident"]["environment"] = Value::Null;
        self.json["incident"]["failure_source"] = "summary".into();
        self
    }

    /// Forgets the deploys so far.
    pub(crate) fn undeployed(mut self) -> Self {
        self.json["deploys"]["activations"] = json!([]);
        Self { deployed: Vec::new(), ..self }
    }

    pub(crate) fn without_mirror(mut self) -> Self {
        self.json["code"]["source"] = json!({ "kind": "payloads" });
        self
    }

    pub(crate) fn without_repository(mut self) -> Self {
        self.json["code"] = Value::Null;
        self
    }

    /// As after a force push.
    pub(crate) fn without_commit(self, commit: usize) -> Self {
        Self { lost: Some(commit), ..self }
    }

    /// The service is in `apps/web`, and `backend` is another's folder.
    pub(crate) fn in_monorepo(mut self) -> Self {
        self.json["service"]["root"] = "apps/web".into();
        self.json["service"]["other_roots"] = json!(["backend"]);
        self
    }

    /// The service calls `api`, which is in `apps/api`. Its deployments are `api0` and so on.
    pub(crate) fn calling_api(mut self) -> Self {
        self.json["called"] =
            json!([{ "name": "api", "root": "apps/api", "deploys": [], "other_changes": [] }]);
        self.in_monorepo()
    }

    pub(crate) fn deploy_api(mut self, brought: &[usize], ago: i64) -> Self {
        let api = &mut self.json["called"][0];
        let index = api["deploys"].as_array().unwrap().len();
        let activation = activation(&format!("api{index}"), "promotion", 900 + index, ago);
        push(&mut api["deploys"], json!({ "activation": activation }));
        let mut changes = api["changes"].as_array().cloned().unwrap_or_default();
        changes.extend(brought.iter().map(|number| self.changes[number - 1].clone()));
        for change in &mut changes {
            push(&mut change["shipped_in"], json!(index..index + 1));
        }
        api["changes"] = changes.into();
        self
    }

    pub(crate) fn flag_in_api(mut self, id: &str, ago: i64) -> Self {
        push(&mut self.json["called"][0]["other_changes"], other_change("flag", id, ago));
        self
    }

    /// With the ancestry that git would have given.
    pub(crate) fn snapshot(self) -> Snapshot {
        let Self { mut json, mut changes, deployed, release, lost } = self;
        let tip = release.or(deployed.last().copied()).unwrap_or(changes.len());
        let traced = || deployed.iter().enumerate().filter(|&(_, &commit)| Some(commit) != lost);
        for (number, change) in (1..).zip(&mut changes) {
            let shipped = traced().filter(|&(_, &commit)| commit >= number);
            change["shipped_in"] = shipped.map(|(index, _)| json!(index..index + 1)).collect();
            change["in_tip"] = (number <= tip).into();
        }
        if let code @ Value::Object(_) = &mut json["code"] {
            (code["tip"], code["changes"]) = (sha(tip).into(), changes.into());
            code["traced"] = traced().map(|(_, &commit)| sha(commit)).collect();
        }
        serde_json::from_value(json).unwrap()
    }
}

/// A change to files that are not on the stack.
pub(crate) fn files(paths: &[&str]) -> Change {
    Change(json!({
        "title": "A change", "commits": [], "landing_reported": true, "in_tip": true, "shipped_in": [],
        "copied_from_good": false, "files": paths, "stack_files": [], "used_files": [], "mentions": [],
        "cosmetic": false, "bumps": [],
    }))
}

pub(crate) fn unrelated() -> Change {
    files(&["src/search.js"])
}

/// A change whose files nothing has told of.
pub(crate) fn unread() -> Change {
    unrelated().with("files", Value::Null)
}

/// A change that wrote this line of [`CART`].
pub(crate) fn edit(line: u32) -> Change {
    edit_in(CART, line)
}

pub(crate) fn edit_in(path: &str, line: u32) -> Change {
    files(&[]).and_edit_in(path, line)
}

/// As [`edit`], for a line that it `deleted`, `moved` or that was `overwritten`.
pub(crate) fn edit_as(kind: &str, line: u32) -> Change {
    files(&[CART]).with("stack_files", json!([{ "path": CART, "edits": [line_edit(kind, line)] }]))
}

/// A change to a file on the stack, whose lines are not known.
pub(crate) fn touch(path: &str) -> Change {
    files(&[path]).with("stack_files", json!([{ "path": path, "edits": [] }]))
}

pub(crate) fn bump(package: &str) -> Change {
    let bump = json!({ "on_stack": package, "package": package, "lockfile": "yarn.lock", "from": ["1"], "to": ["2"] });
    files(&["yarn.lock"]).adding("bumps", bump)
}

impl Change {
    pub(crate) fn and_edit_in(self, path: &str, line: u32) -> Self {
        let file = json!({ "path": path, "edits": [line_edit("written", line)] });
        self.adding("files", path.into()).adding("stack_files", file)
    }

    pub(crate) fn and_more_files(self, count: usize) -> Self {
        (0..count).fold(self, |change, index| {
            change.adding("files", format!("src/part{index}.js").into())
        })
    }

    pub(crate) fn titled(self, title: &str) -> Self {
        self.with("title", title.into())
    }

    pub(crate) fn cosmetic(self) -> Self {
        self.with("cosmetic", true.into())
    }

    pub(crate) fn copied_from_good(self) -> Self {
        self.with("copied_from_good", true.into())
    }

    pub(crate) fn undoing(self, number: usize) -> Self {
        self.with("undoes", sha(number).into())
    }

    /// Its first file's diff has a name that the failure's message has.
    pub(crate) fn naming(self, word: &str) -> Self {
        let mention = json!({ "word": word, "path": self.0["files"][0] });
        self.adding("mentions", mention)
    }

    /// It added a use of a name that is on a frame's line.
    pub(crate) fn using(self, word: &str) -> Self {
        self.adding("line_names", json!({ "word": word, "path": CART }))
    }

    /// It edited code that is `calls` below the route's handler, and that `other_flows` reach too.
    pub(crate) fn in_flow(self, kind: &str, calls: usize, other_flows: Option<u32>) -> Self {
        let steps = vec![json!({ "name": "step", "path": CART, "line": 1 }); calls + 1];
        let edit =
            json!({ "steps": steps, "edit": line_edit(kind, 1), "other_flows": other_flows });
        self.adding("flow_edits", edit)
    }

    pub(crate) fn of_sort(self, sort: &str) -> Self {
        self.adding("fitting_edits", json!({ "sort": sort, "path": CART, "line": 1 }))
    }

    /// Of its `title`, `message`, `paths` and `lines`, these `parts` have these words of the symptom.
    pub(crate) fn with_words(self, parts: &[&str], words: &[&str]) -> Self {
        let text = |part: &str| {
            let shared = words.iter().filter(|_| parts.contains(&part));
            let counts =
                serde_json::Map::from_iter(shared.map(|&word| (word.to_owned(), 1.into())));
            json!({ "length": 20, "counts": counts })
        };
        let texts = ["title", "message", "paths", "lines"].map(|part| (part, text(part)));
        self.with("words", texts.into_iter().collect())
    }

    fn with(mut self, field: &str, value: Value) -> Self {
        self.0[field] = value;
        self
    }

    fn adding(mut self, list: &str, item: Value) -> Self {
        push(&mut self.0[list], item);
        self
    }
}

/// A line of the repository, whose function is not known.
pub(crate) fn frame(path: &str, line: u32) -> Frame {
    located(&json!({ "kind": "repo", "path": path })).with("line", line.into())
}

pub(crate) fn library(package: &str) -> Frame {
    located(&json!({ "kind": "library", "package": package }))
}

pub(crate) fn bundle() -> Frame {
    located(&json!({ "kind": "bundle", "reported": "chunk-3f2a9c1b.js" }))
}

pub(crate) fn ambiguous(paths: &[&str]) -> Frame {
    located(&json!({ "kind": "ambiguous", "reported": "cart.js", "paths": paths }))
}

fn located(location: &Value) -> Frame {
    Frame(json!({ "exception": 0, "location": location, "uses": [] }))
}

impl Frame {
    pub(crate) fn within(self, first: u32, last: u32) -> Self {
        self.with("enclosing", json!({ "name": "total", "first": first, "last": last }))
    }

    /// On line `used_at`, its function calls a helper that spans lines 1 to 9 of `path`.
    pub(crate) fn calling(self, path: &str, used_at: u32) -> Self {
        let symbol = json!({ "name": "helper", "first": 1, "last": 9 });
        self.with("uses", json!([{ "path": path, "symbol": symbol, "used_at": used_at }]))
    }

    pub(crate) fn forwarding(self) -> Self {
        self.with("forwards", true.into())
    }

    pub(crate) fn of_exception(self, index: usize) -> Self {
        self.with("exception", index.into())
    }

    /// No stack has it: a line of the log led to it.
    pub(crate) fn logged(self) -> Self {
        self.with("found_by", json!({ "kind": "message", "text": "could not reserve stock" }))
    }

    fn with(mut self, field: &str, value: Value) -> Self {
        self.0[field] = value;
        self
    }
}
