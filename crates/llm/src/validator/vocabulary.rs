//! Words that look like names from a repository, and are not. Each list is in lower case.

/// Ordinary words that are spelled like code.
pub(super) const PROSE: &str = "a.k.a a.m e.g i.e p.m u.s bigquery changegraph clickhouse \
    cloudwatch console.log devops dynamodb fastapi github gitlab graphql grpc ios iphone \
    javascript launchdarkly macos mongodb mysql nan next.js node.js oauth openapi opentelemetry \
    pagerduty postgresql rabbitmq saas sqlite typescript vue.js websocket websockets";

/// What any program has, so that it may be in backticks though the digest lacks it.
pub(super) const KEYWORDS: &str = "async await catch const else err except false finally head if \
    let main master new nil none null return self this throw true try typeof undefined";

/// Backticks that open with one of these hold a command, whose plain words are no symbols.
pub(super) const COMMANDS: &str = "cargo changegraph curl docker gh git go grep helm kubectl npm \
    pip pnpm psql pytest uv vercel yarn";

pub(super) const SOURCE_FOLDERS: &str = "app apps crates internal lib packages pkg src";

pub(super) const BARE_FILES: &str = "dockerfile gemfile makefile procfile";

/// They tell `cart.ts` from `cart.items`. Either is checked, so one that is missing does no harm.
pub(super) const EXTENSIONS: &str = "c cc cjs cpp cs css go h html java js json jsx kt lock md \
    mdx mjs php py rb rs sh sql svelte swift toml ts tsx txt vue xml yaml yml";

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}
