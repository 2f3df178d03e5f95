//! The scenarios that every language must pass, on one small program: `handleCheckout` calls
//! `total`, which calls `tax`, `round` and `discount`, and `tax` reads the constant `RATE`.

use super::{Edit, Files, changes, report};
use crate::languages::shops;
use crate::{ChangeType, Report, RiskLevel, Skip};

type Edits = &'static [Edit<'static>];

/// The program in one language, and the edits to it.
pub(crate) struct Shop {
    pub language: &'static str,
    pub files: Files<'static>,
    /// The names that the report gives to the program's symbols.
    pub entry: &'static str,
    pub total: &'static str,
    pub tax: &'static str,
    pub round: &'static str,
    pub rate: &'static str,
    /// The file that defines `tax`, and not `total`.
    pub tax_file: &'static str,
    pub edit_tax: Edits,
    /// Adds one function above others.
    pub insert_function: Edits,
    /// Changes comments and layout only.
    pub reformat: Edits,
    /// Leaves the call in `total`.
    pub delete_tax: Edits,
    /// Renames the file that defines `round`, and fixes the imports.
    pub rename_file: Edits,
    /// Moves `round` to another file, and fixes the imports without touching `total`'s tokens.
    pub move_round: Edits,
    /// Applied after `move_round`.
    pub edit_moved_round: Edits,
    pub change_rate: Edits,
    /// Changes a decorator or an attribute of the entry point. `None` if the language has none.
    pub change_decorator: Option<Edits>,
    /// Makes `total`'s file import another `tax`. `None` if no import can choose between two.
    pub repoint_import: Option<Edits>,
}

impl Shop {
    fn report(&self, edits: &[Edit<'_>]) -> Report {
        report(self.files, edits)
    }

    /// The step of `symbol` in the checkout flow.
    fn step(&self, report: &Report, symbol: &str) -> Option<u32> {
        let flow = report.affected_processes.iter().find(|flow| flow.entry_point == self.entry)?;
        flow.changed_steps.iter().find(|step| step.symbol == symbol).map(|step| step.step)
    }

    fn assert_modifies(&self, edits: &[Edit<'_>], symbol: &str, step: u32) {
        let report = self.report(edits);
        assert_eq!(changes(&report), [format!("Modified {symbol}")]);
        assert_eq!(self.step(&report, symbol), Some(step), "{:#?}", report.affected_processes);
        assert_eq!(report.summary.risk_score, if symbol == self.entry { 0 } else { 3 });
        assert_eq!(report.broken_references, []);
        assert_eq!(report.unanalyzed_files, []);
    }
}

/// Runs `check` for every language, so that one language's failure hides no other's.
fn for_each_shop(check: fn(&Shop)) {
    let fails = |shop: &Shop| {
        println!("--- {}", shop.language);
        std::panic::catch_unwind(|| check(shop)).is_err()
    };
    let failed: Vec<&str> = shops().into_iter().filter(fails).map(|shop| shop.language).collect();
    assert!(failed.is_empty(), "failed for {failed:?}");
}

fn assert_harmless(report: &Report) {
    assert_eq!(changes(report), [""; 0]);
    assert_eq!(report.broken_references, []);
    assert_eq!((report.summary.risk_score, report.summary.risk_level), (0, RiskLevel::Low));
}

#[test]
fn s1_only_the_edited_function_is_modified() {
    for_each_shop(|shop| shop.assert_modifies(shop.edit_tax, shop.tax, 3));
}

#[test]
fn s1_a_function_inserted_above_others_is_only_added() {
    for_each_shop(|shop| {
        let report = shop.report(shop.insert_function);
        let summary = &report.summary;
        assert_eq!((summary.changed_count, summary.added_count), (1, 1), "{:?}", changes(&report));
        assert_eq!((summary.risk_score, summary.affected_count), (0, 0));
    });
}

#[test]
fn s2_comments_and_layout_change_no_symbol() {
    for_each_shop(|shop| assert_harmless(&shop.report(shop.reformat)));
}

#[test]
fn s2_line_endings_change_no_symbol() {
    for_each_shop(|shop| {
        let texts: Vec<String> =
            shop.files.iter().map(|(_, text)| text.replace('\n', "\r\n")).collect();
        let edits = shop.files.iter().zip(&texts).map(|((path, _), text)| Edit::Write(path, text));
        assert_harmless(&shop.report(&edits.collect::<Vec<_>>()));
    });
}

#[test]
fn s3_a_deleted_function_breaks_its_call() {
    for_each_shop(|shop| {
        for edits in [shop.delete_tax, &[Edit::Remove(shop.tax_file)]] {
            let report = shop.report(edits);
            assert!(
                changes(&report).contains(&format!("Deleted {}", shop.tax)),
                "{:?}",
                changes(&report)
            );
            assert!(
                report
                    .changed_symbols
                    .iter()
                    .all(|symbol| symbol.change_type == ChangeType::Deleted)
            );
            let is_the_call = |path: &str, line: u32| {
                let (_, text) = shop.files.iter().find(|(file, _)| *file == path).unwrap();
                let line = text.lines().nth(line as usize - 1).unwrap().to_lowercase();
                line.contains("tax(") || line.contains(".tax ")
            };
            let mut broken =
                report.broken_references.iter().filter(|broken| broken.symbol == shop.tax);
            assert!(
                broken.any(|broken| is_the_call(&broken.file_path, broken.line)),
                "{:?}",
                report.broken_references
            );
            assert_eq!(shop.step(&report, shop.tax), Some(3));
            assert!(report.summary.risk_level >= RiskLevel::High);
        }
    });
}

#[test]
fn s4_a_move_with_imports_fixed_scores_nothing() {
    for_each_shop(|shop| {
        for edits in [shop.rename_file, shop.move_round] {
            let report = shop.report(edits);
            assert_harmless(&report);
            let moved =
                report.moved_symbols.iter().find(|moved| moved.from.name == shop.round).unwrap();
            assert_ne!(moved.file_path, moved.from.file_path);
        }
    });
}

#[test]
fn s4_an_edit_made_with_a_move_is_modified() {
    for_each_shop(|shop| {
        let report = shop.report(&[shop.move_round, shop.edit_moved_round].concat());
        let [symbol] = &report.changed_symbols[..] else { panic!("{:?}", changes(&report)) };
        assert_eq!(symbol.change_type, ChangeType::Modified);
        assert_eq!(symbol.from.as_ref().unwrap().name, shop.round);
        assert_eq!(shop.step(&report, &symbol.name), Some(3));
    });
}

#[test]
fn s6_a_changed_constant_reaches_the_flow() {
    for_each_shop(|shop| shop.assert_modifies(shop.change_rate, shop.rate, 4));
}

#[test]
fn s6_a_changed_decorator_modifies_its_function() {
    for_each_shop(|shop| {
        shop.change_decorator.iter().for_each(|edits| shop.assert_modifies(edits, shop.entry, 1));
    });
}

#[test]
fn s6_a_repointed_import_modifies_its_user() {
    for_each_shop(|shop| {
        shop.repoint_import.iter().for_each(|edits| shop.assert_modifies(edits, shop.total, 2));
    });
}

#[test]
fn s14_a_file_cut_short_anywhere_is_still_analyzed() {
    for_each_shop(|shop| {
        for (path, text) in shop.files {
            for (end, _) in text.char_indices().step_by(11) {
                let report = shop.report(&[Edit::Write(path, &text[..end])]);
                let mut reasons = report.unanalyzed_files.iter().map(|file| &file.reason);
                assert!(reasons.all(|reason| *reason != Skip::Failed.to_string()), "{path}:{end}");
            }
        }
    });
}
