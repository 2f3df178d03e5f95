//! Templates fail in an engine or a compiled copy, so only the message says which one it was.

use changegraph_domain::{Exception, Frame};

use super::frame;
use crate::pattern::{group, regex};

/// `text` is the whole report, as Django's page names the template above its traceback.
pub(crate) fn add_frames(exceptions: &mut [Exception], text: &str) {
    for exception in exceptions.iter_mut() {
        name_blade_templates(exception);
        let named = exception.message.as_deref().and_then(named_in);
        add_frame(exception, named);
    }
    if let Some(reported) = exceptions.last_mut().filter(|it| fails_in_python_library(it)) {
        add_frame(reported, text.rfind("In template ").and_then(|at| named_in(&text[at..])));
    }
}

/// As EJS and Pug, Twig, Thymeleaf and Django name one.
fn named_in(message: &str) -> Option<Frame> {
    let named = regex!(
        r#"^(\S+\.(?:ejs|pug|jade)):(\d+)|in "([^"]+\.twig)" at line (\d+)"#,
        r#"|\(template: "([\w/.-]+)" - line (\d+)|^In template (\S+), error at line (\d+)"#,
    );
    let found = named.captures(message)?;
    let at = [1, 3, 5, 7].into_iter().find(|&at| found.get(at).is_some())?;
    let extension = if found[at].contains('.') { "" } else { ".html" };
    Some(frame(&format!("{}{extension}", &found[at]), group(&found, at + 1), ""))
}

/// A template that runs by `eval` may have called code of its own, which then stays the crash.
fn add_frame(exception: &mut Exception, template: Option<Frame>) {
    let Some(template) = template else { return };
    match exception.frames.iter_mut().rfind(|it| it.function.as_deref() == Some("eval")) {
        Some(evaluated) => *evaluated = template,
        None => exception.frames.push(template),
    }
}

fn fails_in_python_library(exception: &Exception) -> bool {
    exception
        .frames
        .last()
        .and_then(|it| it.filename.as_ref())
        .is_some_and(|it| it.contains("-packages"))
}

/// Puts each template in place of its compiled copy. The copy's line is not the template's, so it is dropped.
fn name_blade_templates(exception: &mut Exception) {
    let message = exception.message.as_deref().unwrap_or_default();
    // The innermost template is named first.
    let named = message.split("(View: ").skip(1).filter_map(|rest| rest.split_once(".php)"));
    let mut templates =
        Vec::from_iter(named.map(|(path, _)| frame(&format!("{path}.php"), "", "")));
    templates.dedup();
    let mut templates = templates.into_iter();
    let mut copies = exception.frames.iter_mut().rev().filter(|it| is_compiled(it)).peekable();
    if copies.peek().is_none() {
        return exception.frames.extend(templates.next());
    }
    copies.zip(templates).for_each(|(copy, template)| *copy = template);
}

fn is_compiled(frame: &Frame) -> bool {
    frame.filename.as_ref().is_some_and(|it| it.replace('\\', "/").contains("/framework/views/"))
}
