//! Hashes each symbol's own tokens, so that comments, layout and members leave it unchanged.
//!
//! The tree's shape is hashed with the tokens: each node that joins several parts adds their
//! number. That is what makes Python's indentation count, and lets redundant parentheses go.

use xxhash_rust::xxh3::xxh3_64;

use super::assemble::Layout;
use super::ast::Ast;
use super::node::Node;
use super::vocabulary::Role;
use crate::facts::{Digest, Kind};

/// Stands for the symbol's name, so that a rename keeps the digest.
const OWN_NAME: u64 = 1;

#[derive(Clone, Default)]
struct Accumulator {
    digest: Digest,
    /// The nodes closed since the last token. Those that close after a symbol's last token only
    /// wrap it, as `export` does, and are never added.
    closed: u64,
}

struct Open<'t> {
    node: Node<'t>,
    parts: u64,
}

struct Hasher<'t, 'l> {
    layout: &'l Layout<'t, 'l>,
    sums: Vec<Accumulator>,
    open: Vec<Open<'t>>,
    /// The last two tokens, the latest first.
    recent: [&'t str; 2],
    /// How far the source has been read.
    offset: u32,
}

/// One digest for each of the layout's symbols.
pub(super) fn digests<'t>(
    ast: &'t Ast<'t>,
    layout: &Layout<'t, '_>,
    ignored: &[bool],
) -> Vec<Digest> {
    let sums = vec![Accumulator::default(); layout.symbols.len()];
    let mut hasher = Hasher { layout, sums, open: Vec::new(), recent: [""; 2], offset: 0 };
    let mut index = 0;
    while (index as usize) < ast.slots.len() {
        let node = ast.node(index);
        hasher.close_until(index);
        hasher.hidden_text(node.slot().start);
        let is_ignored = ignored[index as usize];
        if is_ignored || hasher.absorb(node) {
            hasher.offset = node.slot().end;
            index = node.slot().after;
        } else {
            hasher.open.push(Open { node, parts: 0 });
            index += 1;
        }
    }
    hasher.close_until(index);
    hasher.sums.into_iter().map(|sum| sum.digest).collect()
}

impl<'t> Hasher<'t, '_> {
    /// Takes `node` as a whole, or returns `false` if its children have to be visited.
    fn absorb(&mut self, node: Node<'t>) -> bool {
        let text = node.text();
        match node.role() {
            Role::Comment | Role::Ignored => {}
            Role::Visibility => {
                let digest = &mut self.sums[self.layout.token_owner(node)].digest;
                digest.visibility =
                    mix(digest.visibility.into(), hash(&node.compact_text())) as u32;
            }
            Role::Verbatim => self.token(node, hash(text)),
            Role::Prose => text.split_whitespace().for_each(|word| self.token(node, hash(word))),
            Role::Quote => self.token(node, hash(&text.replace('\'', "\""))),
            _ if !node.is_leaf() => return false,
            _ if self.is_layout(node) => {}
            _ => {
                self.token(node, if self.is_own_name(node) { OWN_NAME } else { hash(text) });
                self.recent = [text, self.recent[0]];
            }
        }
        true
    }

    fn is_layout(&self, token: Node<'t>) -> bool {
        if token.is_named() {
            return token.text().is_empty();
        }
        match token.text() {
            "," | ";" if self.holds_members(token) => true,
            "," => is_trailing(token),
            // Formatters put a bar before the first case of a long union.
            "|" => token.parent().is_some_and(|union| union.index + 1 == token.index),
            "(" | ")" => {
                token.parent().is_some_and(|parent| parent.role() == Role::Grouping)
                    && !self.holds_members(token)
            }
            text => text.trim().is_empty(),
        }
    }

    /// The name where it is declared or calls itself, but not another object's member of that name.
    fn is_own_name(&self, token: Node<'t>) -> bool {
        let symbol = self.layout.symbols[self.layout.token_owner(token)].definition;
        let is_member = matches!(self.recent[0], "." | "?." | "->" | "::")
            && !matches!(self.recent[1], "this" | "self" | "Self");
        symbol.name_node == Some(token) || (symbol.name == token.text() && !is_member)
    }

    /// There, separators and the tree's shape change whenever a member comes or goes.
    fn holds_members(&self, node: Node<'t>) -> bool {
        let kind = self.layout.symbols[self.layout.token_owner(node)].definition.kind;
        kind.has_members() || kind == Kind::File
    }

    fn token(&mut self, node: Node<'t>, token: u64) {
        let Accumulator { digest, closed } = &mut self.sums[self.layout.token_owner(node)];
        digest.tokens = mix(mix(digest.tokens, std::mem::take(closed)), token);
        digest.length += 1;
        if node.is_named() && token != OWN_NAME {
            let (bucket, value) =
                (&mut digest.sketch[token as usize % 16], (token >> 56) as u8 | 1);
            *bucket = if *bucket == 0 { value } else { value.min(*bucket) };
        }
        if let Some(parent) = self.open.last_mut() {
            parent.parts += 1;
        }
    }

    /// Some grammars give no node to part of a literal or an operator.
    fn hidden_text(&mut self, until: u32) {
        let Some(&Open { node, .. }) = self.open.last() else { return };
        let gap = node.ast.source.get(self.offset as usize..until as usize).unwrap_or_default();
        let gap = gap.trim_matches(|c: char| c.is_whitespace() || c == '\\' || c == ';');
        if !gap.is_empty() {
            self.token(node, hash(gap));
        }
        self.offset = self.offset.max(until);
    }

    fn close_until(&mut self, index: u32) {
        while let Some(last) = self.open.last().filter(|open| open.node.slot().after <= index) {
            self.hidden_text(last.node.slot().end);
            let Some(Open { node, parts }) = self.open.pop() else { return };
            if parts > 1 && !self.holds_members(node) {
                let closed = &mut self.sums[self.layout.token_owner(node)].closed;
                *closed = mix(*closed, parts);
            }
            if let Some(parent) = self.open.last_mut() {
                parent.parts += parts.min(1);
            }
        }
    }
}

fn is_trailing(comma: Node<'_>) -> bool {
    let mut rest = std::iter::successors(comma.next(), |node| node.next());
    match rest.find(|node| node.role() != Role::Comment) {
        Some(next) => matches!(next.text(), ")" | "]" | "}" | ">"),
        // Python's `x = a,` is a tuple only by its comma.
        None => comma.preceding().nth(1).is_some(),
    }
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

pub(super) fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1)
}
