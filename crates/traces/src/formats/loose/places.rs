//! Finds a path with a line number in a line of any form.

use changegraph_domain::Frame;

use super::super::{frame, present};
use crate::message::sounds_troubled;
use crate::pattern::{group, regex};

/// After these, a number is a port.
const DOMAINS: [&str; 19] = [
    "ai", "app", "biz", "cloud", "cluster", "co", "com", "de", "dev", "edu", "example", "info",
    "internal", "io", "lan", "local", "net", "org", "svc",
];
/// A bare `db.prod:5432` is a host, so a name with no folder must end in one of these.
const EXTENSIONS: &str = "astro c cc cjs clj cljs coffee cpp cr cs cshtml cxx d dart eex ejs elm erb erl ex exs \
    f90 fs gd go gohtml groovy h haml hbs heex hpp hs html j2 java jinja jl js jsp jsx kt lisp liquid lua m mjs \
    ml mm nim njk php pl pm ps1 pug py r rake razor rb rs scala sh slim sol sql svelte swift tcl tf tmpl tpl ts \
    tsx twig vb vue xml yaml yml zig";
/// Words that only join a place to its function.
const JOINERS: [&str; 10] =
    ["at", "in", "from", "file", "line", "function", "called", "on", "of", "method"];
const MOST_WORDS_BESIDE_FRAME: usize = 2;

/// A line that names at least one place.
pub(super) struct Placed<'a> {
    pub(super) frames: Vec<Frame>,
    /// The line without its places.
    pub(super) words: String,
    before: &'a str,
    after: &'a str,
}

impl<'a> Placed<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        if !text.contains(|c: char| c.is_ascii_digit()) || !text.contains('.') {
            return None;
        }
        let place = regex!(
            r#"(?:[Ll]ine (\d{1,7}) (?:of|in) (?:file )?["'`]?)?"#,
            r#"((?:[A-Za-z]:\\|\w[\w-]*://|package:)?(?:[^\s"'`()\[\]{}<>,;:=|│]|\[[\w.\[\]]+\]+|[/\\]\([\w.-]+\))*"#,
            r#"[^\s"'`(){}<>,;:=|/\\.]\.([A-Za-z][A-Za-z0-9]{0,7}))"#,
            r#"(?:(?:(?:\?[\w=&.%-]+)?:| ?\(|#L?| +\| +| |: line |:\p{L}{1,8} "#,
            r#"|["'`]?[,}]* ?(?:in (\S+) )?(?:on |at |error at |\{|\(|")?[Ll]ine(?:no)?"?[ :,=]+)"#,
            r"(\d{1,7})(?:(?:[:,]|, col(?:umn)? )(\d+))?)?",
        );
        let (mut frames, mut words, mut read) = (Vec::new(), String::new(), 0);
        let mut before = None;
        for found in place.captures_iter(text) {
            let (whole, path) = (found.get(0)?, group(&found, 2));
            let Some(line) = found.get(1).or(found.get(5)) else { continue };
            let is_cut = text[whole.end()..].starts_with(char::is_alphanumeric);
            // Dart parts the two with a space. With no column, that is any number in a sentence.
            let is_spaced =
                text[..line.start()].strip_suffix(' ').is_some_and(|it| it.ends_with(path));
            if is_cut || (is_spaced && found.get(6).is_none()) || !is_file(path, group(&found, 3)) {
                continue;
            }
            // Honeybadger puts a word in brackets for the project's folder.
            let path = path.strip_prefix("[PROJECT_ROOT]/").unwrap_or(path);
            let column = group(&found, 6).parse().ok();
            // The JVM's `a.B.c(B.java:12)` is told from a namesake only by the name in front.
            let caller = text[..whole.start()]
                .strip_suffix('(')
                .and_then(|it| it.rsplit([' ', '\t', '[']).next());
            let function = found.get(4).map(|it| it.as_str()).or(caller).unwrap_or_default();
            let application =
                regex!(r"\(([a-z]\w*) \d[^\s()]*\) $").captures(&text[..whole.start()]);
            let module = application.map(|it| it[1].to_owned());
            frames.push(Frame { column, module, ..frame(path, line.as_str(), function) });
            before.get_or_insert(&text[..whole.start()]);
            words.extend([&text[read..whole.start()], " "]);
            read = whole.end();
        }
        words.push_str(&text[read..]);
        let mut placed =
            Self { frames, words: words.trim().to_owned(), before: before?, after: &text[read..] };
        let function = placed.function().filter(|_| placed.is_only_frame());
        if let [only] = &mut placed.frames[..] {
            only.function = only.function.take().or(function);
        }
        Some(placed)
    }

    pub(super) fn is_only_frame(&self) -> bool {
        let names = Vec::from_iter(names(&self.words));
        let is_type = |name: &&str| ["Error", "Exception"].iter().any(|it| name.ends_with(it));
        let is_message = names.iter().any(is_type)
            || self.words.contains("(View: ")
            || (self.is_labelled_text() && names.len() > 1);
        names.len() <= MOST_WORDS_BESIDE_FRAME && !is_message
    }

    /// `server.go:40: listening`, but not `till.lua:12: in function 'open'`.
    pub(super) fn is_labelled_text(&self) -> bool {
        let text = self.after.trim_start_matches([':', ',', ']', ' ', '\t']);
        let first = text.split(' ').next().unwrap_or_default();
        let is_prose = first.trim_end_matches([':', ',']).chars().all(char::is_alphabetic);
        names(self.before).count() <= 1
            && !first.is_empty()
            && is_prose
            && !JOINERS.contains(&first)
    }

    /// A logger's note of where it was called, on a line that tells of no trouble.
    pub(super) fn is_log_record(&self) -> bool {
        let is_logfmt = self.before.ends_with('=') || self.before.ends_with("=\"");
        (is_logfmt || (self.is_labelled_text() && !self.is_only_frame()))
            && !sounds_troubled(&self.words)
    }

    fn function(&self) -> Option<String> {
        let name = names(self.after).next().or_else(|| names(self.before).last())?;
        // Elixir adds the number of arguments, and many add the arguments.
        present(name.split(['/', '(']).next()?)
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_edge = |c: char| !c.is_alphanumeric() && !"_?!".contains(c);
    let words = text.split_whitespace().map(move |word| word.trim_matches(is_edge));
    words.filter(|word| {
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !JOINERS.iter().any(|it| it.eq_ignore_ascii_case(word))
    })
}

fn is_file(path: &str, extension: &str) -> bool {
    let has_folder = path.split("//").last().is_some_and(|it| it.contains(['/', '\\']));
    let is_known = EXTENSIONS.split_whitespace().any(|it| it.eq_ignore_ascii_case(extension));
    match has_folder {
        true => !DOMAINS.contains(&extension),
        false => is_known && !path.contains(['@', '/']),
    }
}
