//! The types that PHPDoc comments give, where the code gives none.

use super::imports::class_named;
use crate::languages::prelude::*;

/// A value of the type that a tag such as `@param Cart $cart` gives, in the comment before `node`.
pub(super) fn documented<'t>(
    node: Node<'t>,
    tag: &str,
    variable: Option<&str>,
) -> Option<Term<'t>> {
    let comment = node.previous_token().map(Node::text).filter(|text| text.starts_with("/**"))?;
    let spelling = comment.lines().find_map(|line| {
        let mut words = line.split_whitespace().skip_while(|&word| word != tag).skip(1);
        let (class, name) = (words.next()?, words.next().filter(|word| word.starts_with('$')));
        (variable.is_none() || name == variable || name.is_none() && tag == "@var").then_some(class)
    })?;
    let mut classes = spelling.trim_start_matches('?').split('|').filter(|&class| class != "null");
    let class = classes.next().filter(|_| classes.next().is_none())?.split('<').next()?;
    match class {
        "self" | "static" | "$this" => Some(Term::this()),
        // Built-in types are in lower case, and a lone letter is a template's parameter.
        _ if class.len() < 2 || class.starts_with(char::is_lowercase) || class.ends_with(']') => {
            None
        }
        _ => Some(class_named(class, node).instance()),
    }
}
