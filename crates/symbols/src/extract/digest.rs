//! Hashes each symbol's own tokens, so that comments, layout and members leave it unchanged.
//!
//! The tree's shape is hashed with the tokens: each node that joins several parts adds their
//! number. That is what makes Python's indentation count, and lets redundant parentheses go.

use xxhash_rust::xxh3::xxh3_64;

use super::assemble::Layout;
use super::ast::Ast;
use super::node::Node;
use super::tokens::{Listener, walk};
use super::vocabulary::Role;
use crate::facts::{Digest, Kind};
use crate::languages::prelude::Language;

/// Stands for the symbol's name, so that a rename keeps the digest.
const OWN_NAME: u64 = 1;

struct Accumulator {
    digest: Digest,
    /// The nodes closed since the last token. Those that close after a symbol's last token only
    /// wrap it, as `export` does, and are never added.
    closed: u64,
}

struct Hasher<'t, 'l> {
    layout: &'l Layout<'t, 'l>,
    /// By node.
    ignored: &'l [bool],
    sums: Vec<Accumulator>,
    /// How many parts each open node has so far.
    parts: Vec<u64>,
    /// The last two tokens, the latest first.
    recent: [&'t str; 2],
}

/// One digest for each of the layout's symbols.
pub(super) fn digests<'t>(
    ast: &'t Ast<'t>,
    language: &'static dyn Language,
    layout: &Layout<'t, '_>,
    ignored: &[bool],
) -> Vec<Digest> {
    let starts = layout
        .symbols
        .iter()
        .map(|it| Digest { tokens: it.definition.context, ..Digest::default() });
    let sums = starts.map(|digest| Accumulator { digest, closed: 0 }).collect();
    let mut hasher = Hasher { layout, ignored, sums, parts: Vec::new(), recent: [""; 2] };
    walk(ast, language, &mut hasher);
    hasher.sums.into_iter().map(|sum| sum.digest).collect()
}

impl<'t> Listener<'t> for Hasher<'t, '_> {
    fn takes(&mut self, node: Node<'t>) -> bool {
        if self.ignored[node.index as usize] {
            return true;
        }
        if node.role() == Role::Visibility {
            let digest = &mut self.sums[self.layout.token_owner(node)].digest;
            digest.visibility = mix(digest.visibility.into(), hash(&node.compact_text())) as u32;
            return true;
        }
        !node.is_named() && matches!(node.text(), "," | ";") && self.holds_members(node)
    }

    fn open(&mut self, _node: Node<'t>) {
        self.parts.push(0);
    }

    fn close(&mut self, node: Node<'t>) {
        let parts = self.parts.pop().unwrap_or_default();
        if parts > 1 && !self.holds_members(node) {
            let closed = &mut self.sums[self.layout.token_owner(node)].closed;
            *closed = mix(*closed, parts);
        }
        if let Some(outer) = self.parts.last_mut() {
            *outer += parts.min(1);
        }
    }

    fn token(&mut self, node: Node<'t>, _start: u32, text: &str) {
        if !node.is_leaf() || matches!(node.role(), Role::Verbatim | Role::Prose | Role::Quote) {
            return self.add(node, hash(text));
        }
        self.add(node, if self.is_own_name(node) { OWN_NAME } else { hash(text) });
        self.recent = [node.text(), self.recent[0]];
    }

    /// Where the tree's shape is not hashed, the parentheses have to be.
    fn layout(&mut self, node: Node<'t>) {
        if matches!(node.text(), "(" | ")") && self.holds_members(node) {
            self.token(node, node.slot().start, node.text());
        }
    }
}

impl<'t> Hasher<'t, '_> {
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

    fn add(&mut self, node: Node<'t>, token: u64) {
        let Accumulator { digest, closed } = &mut self.sums[self.layout.token_owner(node)];
        digest.tokens = mix(mix(digest.tokens, std::mem::take(closed)), token);
        digest.length += 1;
        if node.is_named() && token != OWN_NAME {
            let (bucket, value) =
                (&mut digest.sketch[token as usize % 16], (token >> 56) as u8 | 1);
            *bucket = if *bucket == 0 { value } else { value.min(*bucket) };
        }
        if let Some(parts) = self.parts.last_mut() {
            *parts += 1;
        }
    }
}

pub(super) fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

pub(super) fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1)
}
