//! Words the last change of a crashing line that nothing new comes near.

use changegraph_domain::snapshot::{Code, LineOrigin};

use crate::package::Label::Fact;
use crate::package::{self, ChangeRef};
use crate::words::{code_kind, time};

pub(crate) fn describe(code: &Code) -> Option<package::LineOrigin> {
    let LineOrigin { path, line, sha, number, title, author, url, committed_at, is_oldest } =
        code.crash_line_origin.clone()?;
    let name = number.map_or(sha.short().to_owned(), |number| format!("#{number}"));
    let deed = if is_oldest { "has not changed since" } else { "was last changed by" };
    let statement = Fact.says(format!(
        "The crashing line, {path}:{line}, {deed} {name} (\"{title}\"), of {}.",
        time(committed_at)
    ));
    let (kind, repo, owners) = (code_kind(number), Some(code.repo.clone()), Vec::new());
    let change = ChangeRef {
        kind,
        repo,
        number,
        sha: Some(sha),
        change_id: None,
        title,
        author,
        owners,
        url,
    };
    Some(package::LineOrigin { change, statement })
}
