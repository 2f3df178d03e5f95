//! The grammars take `#if` only around whole statements and declarations. Elsewhere its lines are
//! dropped, and its branches are read one after the other.

use super::tokens::Token;

/// An `#if` whose `#endif` has not been reached.
struct Group {
    /// The positions of its directives.
    directives: Vec<usize>,
    /// How many braces were open at its start.
    depth: isize,
    /// How many were open at the end of its first branch.
    first_branch_depth: Option<isize>,
    is_parsable: bool,
}

pub(super) fn drop_unparsable(tokens: &mut [Token<'_>]) {
    let mut open: Vec<Group> = Vec::new();
    let (mut depth, mut last_code) = (0, ";");
    // Where each branch opens the same block, only the first may keep its braces.
    let mut braces: Vec<usize> = Vec::new();
    for position in 0..tokens.len() {
        let token = &tokens[position];
        let at_boundary = matches!(last_code, ";" | "{" | "}" | ":");
        let resumes =
            tokens.get(position + 1).is_some_and(|next| matches!(next.text, "else" | "{"));
        match token.directive().next() {
            Some("if" | "ifdef" | "ifndef") => open.push(Group {
                directives: vec![position],
                depth,
                first_branch_depth: None,
                is_parsable: at_boundary && !resumes,
            }),
            Some(name @ ("elif" | "elifdef" | "elifndef" | "else" | "endif")) => {
                let Some(mut group) = open.pop() else { continue };
                group.is_parsable &= at_boundary && !resumes && depth == group.depth;
                if group.first_branch_depth.is_some() && depth != group.depth {
                    let start = group.directives.last().copied().unwrap_or(position);
                    let repeated = braces.split_off(braces.partition_point(|&at| at < start));
                    repeated.into_iter().for_each(|at| tokens[at].is_dropped = true);
                }
                let kept_depth = *group.first_branch_depth.get_or_insert(depth);
                group.directives.push(position);
                if name == "endif" {
                    depth = kept_depth;
                    group
                        .directives
                        .iter()
                        .for_each(|&at| tokens[at].is_dropped = !group.is_parsable);
                } else {
                    depth = group.depth;
                    open.push(group);
                }
            }
            Some(_) => {}
            None => {
                last_code = token.text;
                if matches!(last_code, "{" | "}") {
                    depth += if last_code == "{" { 1 } else { -1 };
                    braces.push(position);
                }
            }
        }
    }
}
