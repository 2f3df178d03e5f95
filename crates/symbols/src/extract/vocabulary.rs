//! A grammar's node kinds and fields, looked up once and not per node.

use crate::languages::prelude::Syntax;

/// What a node kind means to the engine, from the language's [`Syntax`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Function,
    Block,
    Attribute,
    Comment,
    Ignored,
    Grouping,
    Verbatim,
    Prose,
    Quote,
    Visibility,
}

pub(crate) struct Vocabulary {
    kinds: Vec<(String, Role)>,
    fields: Vec<Option<String>>,
}

impl Vocabulary {
    pub(super) fn new(grammar: &tree_sitter::Language, syntax: &Syntax) -> Self {
        let kinds = (0..grammar.node_kind_count() as u16).map(|id| {
            let kind = grammar.node_kind_for_id(id).unwrap_or_default();
            (kind.to_owned(), role(kind, grammar.node_kind_is_named(id), syntax))
        });
        let fields = (0..=grammar.field_count() as u16)
            .map(|id| grammar.field_name_for_id(id).map(str::to_owned));
        Self { kinds: kinds.collect(), fields: fields.collect() }
    }

    /// The error node's ID lies outside every grammar's table.
    pub(super) fn kind(&self, id: u16) -> &str {
        self.kinds.get(usize::from(id)).map_or("ERROR", |(kind, _)| kind)
    }

    pub(super) fn role(&self, id: u16) -> Role {
        self.kinds.get(usize::from(id)).map_or(Role::Plain, |&(_, role)| role)
    }

    pub(super) fn field(&self, id: u16) -> Option<&str> {
        self.fields.get(usize::from(id))?.as_deref()
    }
}

fn role(kind: &str, is_named: bool, syntax: &Syntax) -> Role {
    if is_named && kind.contains("comment") {
        return Role::Comment;
    }
    let lists = [
        (syntax.functions, Role::Function),
        (syntax.blocks, Role::Block),
        (syntax.attributes, Role::Attribute),
        (syntax.ignored, Role::Ignored),
        (syntax.grouping, Role::Grouping),
        (syntax.verbatim, Role::Verbatim),
        (syntax.prose, Role::Prose),
        (syntax.quotes, Role::Quote),
        (syntax.visibility, Role::Visibility),
    ];
    match lists.iter().find(|(kinds, _)| kinds.contains(&kind)) {
        // A keyword can share its name with the construct that it opens, as `lambda` does.
        Some((_, Role::Function | Role::Block)) if !is_named => Role::Plain,
        Some(&(_, role)) => role,
        None => Role::Plain,
    }
}
