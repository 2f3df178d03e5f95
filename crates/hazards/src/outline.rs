//! Flattens a configuration file into keys and values.
//!
//! It goes by indentation, so one reader serves YAML, HCL, JSON, TOML, INI and `.env` files, and
//! Helm's templates too, which no parser of YAML accepts.

/// Deeper lines are read as this deep, which bounds the recursion.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Node {
    /// Empty for an item of a list.
    key: String,
    value: Option<String>,
    line: u32,
    children: Vec<Node>,
}

pub struct Value {
    pub text: String,
    /// Counted from 1.
    pub line: u32,
}

/// Each value with its dotted key, in the file's order. An item of a list goes by its `name`.
pub fn flatten(text: &str) -> Vec<(String, Value)> {
    // The open nodes, each with its indentation. A `[section]` encloses lines that have none.
    let mut open = vec![(0, Node::default())];
    let mut continues_env = false;
    for (number, line) in (1..).zip(text.lines()) {
        let code = without_comment(line).trim_end_matches([',', ' ', '\t']);
        // A Dockerfile's `ENV` may set several variables, over several lines.
        let is_pair =
            |rest: &&str| rest.split(' ').next().is_some_and(|it| it.contains(['=', '\\']));
        if let Some(pairs) =
            code.strip_prefix("ENV ").filter(is_pair).or(continues_env.then_some(code))
        {
            for pair in
                split_outside_quotes(pairs, char::is_whitespace).filter(|it| it.contains('='))
            {
                descend(&mut open, 2, node(&format!("ENV {pair}"), number, 0));
            }
            continues_env = code.ends_with('\\') || code.is_empty();
            continue;
        }
        let mut rest = code.trim_start();
        let mut depth = 2 * (code.len() - rest.len()) + 2;
        if let Some(section) = code.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            descend(&mut open, 1, Node { key: unquoted(section), ..Node::default() });
            continue;
        }
        if let Some(item) = rest.strip_prefix("- ") {
            // YAML lets a list stand at the depth of its key.
            descend(&mut open, depth + 1, Node::default());
            (rest, depth) = (item.trim_start(), depth + 4);
        }
        if rest == "{" || rest.contains(char::is_alphanumeric) {
            descend(&mut open, depth, node(rest, number, MAX_DEPTH));
        }
    }
    descend(&mut open, 1, Node::default());
    let mut values = Vec::new();
    match &open[0].1.children[..] {
        // A JSON document is no item of a list, whatever `name` it has.
        [document, ..]
            if text.trim_start().starts_with('{') && !text.trim_start().starts_with("{{") =>
        {
            document.children.iter().for_each(|child| child.collect("", &mut values));
        }
        _ => open[0].1.collect("", &mut values),
    }
    values
}

fn descend(open: &mut Vec<(usize, Node)>, depth: usize, node: Node) {
    let is_done = |(own, _): &mut (usize, Node)| *own >= depth.min(4 * MAX_DEPTH);
    while let Some((_, done)) = open.pop_if(is_done) {
        if let Some((_, parent)) = open.last_mut() {
            parent.children.push(done);
        }
    }
    open.push((depth.min(4 * MAX_DEPTH), node));
}

/// `key: value`, `key = { a = 1, b = 2 }`, `resource "type" "name" {`, `key value;`, `ENV KEY value`, or a bare value.
fn node(text: &str, line: u32, nesting_left: usize) -> Node {
    let text = text.trim().trim_start_matches("export ");
    let (key, value) = match separator(text) {
        Some(at) => (&text[..at], text[at + 1..].trim()),
        None => (text.strip_suffix('{').map(|block| (block, "")))
            .or_else(|| Some(text.split_at(4 + text.strip_prefix("ENV ")?.find(' ')?)))
            .or_else(|| text.split_once(' ').filter(|it| ["CMD", "ENTRYPOINT"].contains(&it.0)))
            .or_else(|| text.strip_suffix(';')?.split_once(' '))
            .unwrap_or(("", text)),
    };
    let key = Vec::from_iter(key.split_whitespace().map(unquoted)).join(".");
    let inline = value.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    match inline.filter(|it| !it.starts_with('{') && nesting_left > 0) {
        Some(fields) => {
            let children =
                top_level(fields).map(|field| node(field, line, nesting_left - 1)).collect();
            Node { key, value: None, line, children }
        }
        None => {
            let opens_block = ["", "{", "[", "|", ">", "|-", ">-"].contains(&value);
            Node { key, value: (!opens_block).then(|| unquoted(value)), line, children: Vec::new() }
        }
    }
}

/// The first `=`, or the first `:` that is not part of a value such as a URL.
fn separator(text: &str) -> Option<usize> {
    let is_base64 = text.ends_with('=') && !text.contains([' ', '_']);
    let (at, _) = outside_quotes(text).find(|&(at, c)| {
        let ends_key = text[..at].ends_with('"') || !text[at + 1..].starts_with(|c| c != ' ');
        c == '=' || c == '{' || (c == ':' && ends_key)
    })?;
    (!text[at..].starts_with('{') && !is_base64).then_some(at)
}

/// The fields of an inline map.
fn top_level(fields: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    split_outside_quotes(fields, move |c| {
        depth += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
        c == ',' && depth == 0
    })
}

fn split_outside_quotes(
    text: &str,
    mut parts: impl FnMut(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = outside_quotes(text).filter(move |&(_, c)| parts(c)).map(|(at, _)| at);
    ends.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn without_comment(line: &str) -> &str {
    let begins_comment = |&(at, _): &(usize, char)| {
        (line[at..].starts_with('#') || line[at..].starts_with("//"))
            && !line[..at].ends_with(|c: char| !c.is_whitespace())
    };
    outside_quotes(line).find(begins_comment).map_or(line, |(at, _)| &line[..at])
}

fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quote = None;
    text.char_indices().filter(move |&(_, c)| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => return quote.is_none() && c.is_ascii(),
        }
        false
    })
}

fn unquoted(text: &str) -> String {
    text.trim().trim_matches(['"', '\'']).to_owned()
}

impl Node {
    fn collect(&self, above: &str, values: &mut Vec<(String, Value)>) {
        let name = self.name();
        let key = dotted([above, &self.key, name.as_deref().unwrap_or_default()]);
        values.extend(self.value().map(|value| (key.clone(), value)));
        let mut flag = None;
        for child in &self.children {
            let item = child.bare_item();
            match (child.key.as_str(), &name, item.zip(flag)) {
                ("name", Some(_), _) => {}
                ("op" | "path", ..) if self.child("op").is_some() => {}
                ("value", Some(_), _) if child.children.is_empty() => {
                    values.extend(child.value().map(|value| (key.clone(), value)));
                }
                // In a list of arguments, a flag names what follows it.
                (.., Some((value, flag))) if !value.starts_with('-') => {
                    let value = Value { text: value.to_owned(), line: child.children[0].line };
                    values.push((dotted([&key, flag]), value));
                }
                _ => child.collect(&key, values),
            }
            flag = item.filter(|it| it.starts_with('-'));
        }
    }

    fn value(&self) -> Option<Value> {
        Some(Value { text: self.value.clone()?, line: self.line })
    }

    /// That of a variable or another item of a list, or the path of a JSON patch.
    fn name(&self) -> Option<String> {
        if self.child("op").is_some() {
            return Some(self.child("path")?.value.as_ref()?.trim_matches('/').replace('/', "."));
        }
        let is_variable = self.child("value").or(self.child("valueFrom")).is_some();
        let is_item = self.key.is_empty() && self.children.len() > 1;
        self.child("name").filter(|_| is_variable || is_item)?.value.clone()
    }

    fn child(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key == key)
    }

    /// The `x` of `- x`.
    fn bare_item(&self) -> Option<&str> {
        let [only] = &self.children[..] else { return None };
        only.value.as_deref().filter(|_| self.key.is_empty() && only.key.is_empty())
    }
}

fn dotted<const N: usize>(parts: [&str; N]) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(".")
}
