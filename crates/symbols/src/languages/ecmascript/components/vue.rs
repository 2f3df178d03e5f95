//! Vue's directives, and its two ways to write a script.

use std::collections::BTreeSet;

use super::markup::{Document, Part, Syntax, closing};
use super::{Program, auto_imports, is_in_name, names, pascal_case};

/// Vue's own name for what a component's script exports.
const OPTIONS: &str = "$options";

struct Lowering<'s> {
    program: Program<'s>,
    /// Every word of the scripts.
    words: BTreeSet<&'s str>,
    /// Under `<script setup>` a template sees the script's names. Otherwise it sees only the
    /// members of the options, all of which count as used.
    sees_script: bool,
    /// The script that has the options, unless something that it does not spell out may add to them.
    closed_options: Option<&'s str>,
}

pub(super) fn lower(source: &str) -> String {
    let document = Document::read(source, 0, Syntax::Vue);
    let scripts = Vec::from_iter(document.parts.iter().filter_map(|part| match *part {
        Part::Script { tag, code } => Some((tag, code)),
        _ => None,
    }));
    let mut lowering = Lowering {
        program: Program::new(source),
        words: scripts.iter().flat_map(|(_, code)| names(code)).collect(),
        sees_script: scripts.is_empty() || scripts.iter().any(|(tag, _)| tag.contains("setup")),
        closed_options: scripts.first().map(|&(_, code)| code).filter(|code| {
            code.contains("export default")
                && !code.contains("...")
                && !names(code).any(|word| ["mixins", "extends", "setup"].contains(&word))
                && code
                    .split_once("props:")
                    .is_none_or(|it| it.1.trim_start().starts_with(['[', '{']))
        }),
    };
    for part in &document.parts {
        match *part {
            Part::Script { tag, code } => lowering.script(tag, code),
            Part::Foreign(template) => lowering.foreign(template),
            Part::Tag(name) => lowering.tag(name),
            Part::Attribute { name, value } => lowering.attribute(name, value),
            Part::Expression(code) => lowering.expression(code),
        }
    }
    lowering.program.finish(&document)
}

impl<'s> Lowering<'s> {
    fn script(&mut self, tag: &'s str, code: &'s str) {
        let external = tag.split_once("src=").and_then(|(_, it)| it.split(['"', '\'']).nth(1));
        let export = code.match_indices("export default").find(|&(at, _)| {
            let line = code[..at].rsplit(['\n', ';', '}']).next().unwrap_or_default();
            line.trim().is_empty()
        });
        let lowered = match (external, export) {
            (Some(path), _) => format!("import {OPTIONS} from {path:?};{OPTIONS}"),
            (_, Some((at, words))) => {
                let value = code[at + words.len()..].trim_start_matches(' ');
                // These return their argument, whose members are then symbols.
                let mut makers = ["defineComponent", "defineNuxtComponent", "Vue.extend"].iter();
                let value = makers
                    .find_map(|it| value.strip_prefix(it))
                    .filter(|it| it.starts_with('('))
                    .unwrap_or(value);
                format!("{OPTIONS};{}const {OPTIONS} ={value}", &code[..at])
            }
            _ => code.to_owned(),
        };
        self.program.script(code, lowered);
        self.program.locals.extend(props(code));
    }

    /// It cannot be parsed, so each of its words that the script has counts as a use.
    fn foreign(&mut self, template: &'s str) {
        for word in template.split(|c| !is_in_name(c) && c != '-').filter(|it| !it.is_empty()) {
            if word.contains('-') || word.starts_with(char::is_uppercase) {
                self.tag(word);
            } else if self.sees_script && self.words.contains(word) {
                self.program.statement(word, format!("[{{{word}}}]"));
            }
        }
    }

    fn tag(&mut self, name: &'s str) {
        let is_element = !name.contains(|c: char| c.is_uppercase() || "-.".contains(c));
        let first = name.split('.').next().unwrap_or(name);
        let pascal = pascal_case(first);
        if !pascal.chars().all(is_in_name) || (is_element && !self.words.contains(&*pascal)) {
            return;
        }
        let camel = String::from_iter(first.chars().take(1).chain(pascal.chars().skip(1)));
        match [pascal.as_str(), &camel].into_iter().find(|it| self.words.contains(it)) {
            Some(own) if self.sees_script => {
                self.program.statement(name, format!("[{own}{}]", &name[first.len()..]));
            }
            Some(_) => {}
            None => {
                let code = format!("[import(\"{}{pascal}\").default]", auto_imports::PREFIX);
                self.program.statement(name, code);
            }
        }
    }

    fn attribute(&mut self, name: &'s str, value: Option<&'s str>) {
        if let Some(directive) = name.split([':', '.']).next().and_then(|it| it.strip_prefix("v-"))
        {
            let function = format!("v{}", pascal_case(directive));
            if self.sees_script && self.words.contains(&*function) {
                self.program.statement(name, format!("[{function}]"));
            }
        }
        let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let Some(code) = value else {
            // `:total` is short for `:total="total"`.
            let short = name.strip_prefix(':').filter(|it| self.words.contains(it));
            return short.into_iter().for_each(|it| self.expression(it));
        };
        if name == "v-for" {
            let parts = [" in ", " of "].iter().find_map(|word| code.split_once(word));
            let (pattern, list) = parts.unwrap_or((code, &code[..0]));
            self.program.declare(pattern);
            self.expression(list);
        } else if starts_with(&["#", "v-slot", "slot-scope"]) {
            self.program.declare(code);
        } else if starts_with(&["@", "v-on:"]) && self.sees_script && !code.starts_with("function")
        {
            self.program.statement(code, format!("{{{}}}", unescaped(code)));
        } else if starts_with(&[":", "v-", "@"]) {
            self.expression(code);
        }
    }

    fn expression(&mut self, code: &'s str) {
        let lowered = match self.sees_script {
            true => format!("[{}]", unescaped(code)),
            false => format!("{:?}", code.replace(char::is_whitespace, "").replace('\'', "\"")),
        };
        self.program.statement(code, lowered);
        if let Some(script) = self.closed_options.filter(|_| !self.sees_script) {
            self.members_of_options(code, script);
        }
    }

    /// Uses each method or computed value that `code` names, so that deleting one breaks the template.
    fn members_of_options(&mut self, code: &'s str, script: &str) {
        let outside_strings = code.split(['\'', '"', '`']).step_by(2).flat_map(names);
        for name in Vec::from_iter(outside_strings) {
            let before = &code[..self.program.offset(name) - self.program.offset(code)];
            let is_key = code[before.len() + name.len()..].starts_with(':');
            if before.ends_with('.') || is_key || self.program.locals.contains(name) {
                continue;
            }
            for section in ["methods", "computed"] {
                let members = script
                    .split_once(&format!("{section}: {{"))
                    .map(|(_, rest)| &rest[..closing(rest)]);
                // With the name elsewhere in the script, it may have become data or a prop.
                if members.is_some_and(|it| !self.words.contains(name) || declares(it, name)) {
                    self.program.statement(name, format!("[{OPTIONS}.{section}.{name}]"));
                }
            }
        }
    }
}

/// Whether the text of an object's members has `name` other than as `this.name`.
fn declares(members: &str, name: &str) -> bool {
    members.split(|c| !is_in_name(c) && c != '.').any(|word| word == name)
}

fn unescaped(code: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    entities.iter().fold(code.to_owned(), |code, (entity, text)| code.replace(entity, text))
}

/// The names that a script gives its props, which a template sees though no variable has them.
fn props(script: &str) -> Vec<&str> {
    let mut props = Vec::new();
    for (at, word) in script.match_indices("Props") {
        let rest = script[at + word.len()..].trim_start_matches(['<', '(', '=', ' ', '\n']);
        if let Some(list) = rest.strip_prefix('[') {
            props.extend(names(list.split(']').next().unwrap_or_default()));
        } else if let Some(members) = rest.strip_prefix('{') {
            let keys = members[..closing(members)].rsplit(':').skip(1);
            props.extend(keys.filter_map(|before| names(before).last()));
        }
    }
    props.retain(|name| !super::RESERVED.contains(name));
    props
}
