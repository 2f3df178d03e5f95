//! What commands print on stdout: one JSON value, or text for a person.

use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use comfy_table::{Table, presets};
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    pub(crate) fn show(self, value: impl Serialize, text: &str) -> Result<()> {
        match self.json {
            true => print(&format!("{}\n", serde_json::to_string(&value)?)),
            false => print(&format!("{text}\n")),
        }
    }

    pub(crate) fn list<T: Serialize, const N: usize>(
        self,
        items: &[T],
        header: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        let text = if items.is_empty() {
            "None.".to_owned()
        } else {
            table(header, items.iter().map(row))
        };
        self.show(json!({ "items": items }), &text)
    }

    pub(crate) fn removed(
        self,
        what: &str,
        name: impl Serialize + std::fmt::Display,
    ) -> Result<()> {
        self.show(json!({ "removed": name }), &format!("Removed {what} {name}."))
    }
}

pub(crate) fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.map(str::to_uppercase));
    table.add_rows(rows.map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Keeps users' text from steering the terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A reader that has seen enough, as `head` has, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
