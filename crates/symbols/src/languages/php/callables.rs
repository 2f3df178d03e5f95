//! Functions and methods that are named by arrays and strings.

use super::expressions::provided_class;
use super::syntax::{absolute, arguments, called, literal, named_class};
use crate::languages::prelude::*;

/// Functions that take a callable, and its position among their arguments.
const TAKE_CALLABLES: &[(&str, usize)] = &[
    ("call_user_func", 0),
    ("call_user_func_array", 0),
    ("array_map", 0),
    ("array_filter", 1),
    ("array_reduce", 1),
    ("array_walk", 1),
    ("usort", 1),
    ("uasort", 1),
    ("uksort", 1),
    ("preg_replace_callback", 1),
    ("register_shutdown_function", 0),
    ("set_error_handler", 0),
    ("set_exception_handler", 0),
    ("spl_autoload_register", 0),
    ("add_action", 1),
    ("add_filter", 1),
];

pub(super) fn refer<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "array_creation_expression" => out.refer(node, method_in_array(node)?),
        "function_call_expression" => {
            let (_, position) = TAKE_CALLABLES.iter().find(|(name, _)| *name == called(node))?;
            let callable = arguments(node).nth(*position)?;
            out.refer(callable, named_by_string(literal(callable)?));
        }
        // Its shape is the class that it gives, but the project may define the method too.
        "scoped_call_expression" | "member_call_expression" => {
            provided_class(node)?;
            let receiver = node.field("scope").or(node.field("object"))?;
            out.refer(node.field("name")?, Term::from(receiver).member(called(node)));
        }
        _ => {}
    }
    Some(())
}

/// `[Cart::class, 'total']` or `[$cart, 'total']`.
fn method_in_array(array: Node<'_>) -> Option<Term<'_>> {
    let mut elements = array.children().map(|it| it.first_child().filter(|_| !it.has("=>")));
    let (receiver, method) = (elements.next()??, literal(elements.next()??)?);
    let is_object = receiver.is(&["variable_name", "object_creation_expression"])
        || receiver.kind() == "member_access_expression"
        || named_class(receiver).is_some();
    (is_object && elements.next().is_none()).then(|| Term::from(receiver).member(method))
}

/// `'tax'`, `'Shop\Cart::total'`, Laravel's `'Cart@total'` or Slim's `'Cart:total'`.
pub(super) fn named_by_string<'t>(callable: &str) -> Term<'t> {
    match callable.split_once([':', '@']) {
        Some((class, method)) => absolute(class).member(method.trim_start_matches(':').to_owned()),
        None => absolute(callable),
    }
}
