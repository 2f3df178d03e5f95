//! npm, pnpm, Yarn and Bun.

pub(crate) mod bun;
pub(crate) mod npm;
pub(crate) mod pnpm;
pub(crate) mod yarn;

/// Every layout, pnpm's store and Yarn's zip files too, ends in `node_modules/<package>`.
pub(crate) fn installed(path: &[&str]) -> Option<String> {
    let folder = path.iter().rposition(|segment| *segment == "node_modules")?;
    match &path[folder + 1..] {
        [".pnpm", entry, ..] => split_name(entry).map(|(name, _)| name.replace('+', "/")),
        // Prisma generates its client beside the package.
        [".prisma", "client", ..] => Some("@prisma/client".to_owned()),
        [name, ..] if name.starts_with('.') => None,
        [first, rest @ ..] => match first.strip_prefix('@').or(first.strip_prefix("%40")) {
            Some(scope) => Some(format!("@{scope}/{}", rest.first()?)),
            None => Some((*first).to_owned()),
        },
        [] => None,
    }
}

/// Splits `name@rest`, where the name may begin with the `@` of a scope.
fn split_name(descriptor: &str) -> Option<(&str, &str)> {
    let (at, _) = descriptor.match_indices('@').find(|(at, _)| *at > 0)?;
    Some((&descriptor[..at], &descriptor[at + 1..]))
}

fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// The repository's own packages are not dependencies.
fn is_local(version: &str) -> bool {
    ["workspace:", "link:", "portal:"].iter().any(|protocol| version.starts_with(protocol))
}
