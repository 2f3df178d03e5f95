//! Names the engine's findings for the report.

use changegraph_hazards::Hazard;

use super::explanation::explain;
use super::risk::Risk;
use super::unsearched::unsearched_files;
use super::{
    BrokenReference, ChangeType, ChangedSymbol, MovedSymbol, Origin, Report, Summary, SymbolType,
    UnresolvedCallers,
};
use crate::diff::{Diff, Pair, Sides};
use crate::facts::{FILE_SYMBOL, Kind};
use crate::flows::Impact;
use crate::project::{Project, SymbolId};

pub(crate) fn build(sides: &Sides<'_>, diff: Diff, impact: Impact, hazards: Vec<Hazard>) -> Report {
    let modified_callers = &impact.caller_counts[..diff.modified.len()];
    let risk = Risk {
        changed_files: diff.changed_paths.len(),
        modified_with_callers: modified_callers.iter().filter(|&&count| count > 0).count(),
        deleted: diff.deleted.len(),
        processes: impact.processes.len(),
        broken_references: diff.broken.len(),
        hazards: hazards.len(),
        destructive_hazards: hazards.iter().filter(|hazard| hazard.destructive).count(),
    };
    let changed_symbols = changed_symbols(sides, &diff, &impact.caller_counts);
    let unsearched = unsearched_files(sides, &diff);
    let moved = |pair: &Pair| {
        let Origin { name, file_path } = origin(&sides.after.project, pair.after);
        MovedSymbol { name, file_path, from: origin(&sides.before.project, pair.before) }
    };
    let unresolved = with_doubtful(impact.unresolved, &diff.doubtful);
    let mut report = Report {
        summary: Summary {
            changed_count: changed_symbols.len(),
            added_count: diff.added.len(),
            modified_count: diff.modified.len(),
            deleted_count: diff.deleted.len(),
            affected_count: impact.processes.len(),
            changed_files: diff.changed_paths.len(),
            risk_level: risk.level(),
            risk_score: risk.score(),
            lower_bound: !(unresolved.is_empty()
                && diff.unanalyzed.is_empty()
                && unsearched.is_empty()),
            explanation: String::new(),
        },
        changed_symbols,
        affected_processes: impact.processes,
        affected_tests: impact.tests,
        moved_symbols: diff.moved.iter().map(moved).collect(),
        broken_references: diff.broken,
        hazards,
        unresolved_callers: unresolved,
        unanalyzed_files: diff.unanalyzed,
    };
    report.unanalyzed_files.extend(unsearched);
    report.summary.explanation = explain(&report, &risk, diff.files_with_loose_changes);
    report
}

fn with_doubtful(
    mut unresolved: Vec<UnresolvedCallers>,
    doubtful: &[BrokenReference],
) -> Vec<UnresolvedCallers> {
    for BrokenReference { symbol, file_path, line } in doubtful.iter().cloned() {
        match unresolved.iter_mut().find(|it| it.symbol == symbol) {
            Some(listed) => listed.count += 1,
            None => unresolved.push(UnresolvedCallers { symbol, count: 1, file_path, line }),
        }
    }
    unresolved
}

fn changed_symbols(sides: &Sides<'_>, diff: &Diff, caller_counts: &[usize]) -> Vec<ChangedSymbol> {
    let (before, after) = (&sides.before.project, &sides.after.project);
    let modified = diff.modified.iter().map(|pair| ChangedSymbol {
        from: pair.has_moved(sides).then(|| origin(before, pair.before)),
        ..changed(after, pair.after, ChangeType::Modified)
    });
    let deleted = diff.deleted.iter().map(|&id| changed(before, id, ChangeType::Deleted));
    let traced = modified.chain(deleted).zip(caller_counts);
    let traced =
        traced.map(|(symbol, &count)| ChangedSymbol { caller_count: Some(count), ..symbol });
    let added = diff.added.iter().map(|&id| changed(after, id, ChangeType::Added));
    let mut symbols: Vec<ChangedSymbol> = traced.chain(added).collect();
    symbols.sort_by(|a, b| (&a.file_path, a.line, &a.id).cmp(&(&b.file_path, b.line, &b.id)));
    symbols
}

fn changed(project: &Project<'_>, id: SymbolId, change_type: ChangeType) -> ChangedSymbol {
    let (symbol, Origin { name, file_path }) = (project.symbol(id), origin(project, id));
    ChangedSymbol {
        id: symbol_id(project, id),
        name,
        symbol_type: symbol_type(symbol.kind),
        file_path,
        change_type,
        line: symbol.lines.0,
        end_line: symbol.lines.1,
        caller_count: None,
        from: None,
    }
}

fn origin(project: &Project<'_>, id: SymbolId) -> Origin {
    let name = project.display_name(id);
    Origin { name, file_path: project.path(id.file).to_owned() }
}

/// Such as `Method:src/cart.ts:Cart.add(Item)`. Symbols that nothing else tells apart, such as a
/// function defined once for each platform, are numbered from the second on.
pub(crate) fn symbol_id(project: &Project<'_>, id: SymbolId) -> String {
    let (facts, symbol, path) = (project.facts(id.file), project.symbol(id), project.path(id.file));
    if id.index == FILE_SYMBOL {
        return format!("File:{path}");
    }
    let full_name = |index| facts.path_to(index, |kind| kind != Kind::Namespace);
    let name = full_name(id.index);
    let earlier = facts.named(facts.name(id.index)).iter().take_while(|&&index| index < id.index);
    let namesakes = earlier.filter(|&&index| {
        let other = facts.symbol(index);
        (other.kind, other.signature, other.is_prototype) == (symbol.kind, symbol.signature, false)
            && facts.symbol(other.parent).name == facts.symbol(symbol.parent).name
            && (other.parent == symbol.parent || full_name(index) == name)
    });
    let ordinal = match namesakes.count() {
        0 => String::new(),
        count => format!("#{}", count + 1),
    };
    format!("{:?}:{path}:{name}{}{ordinal}", symbol_type(symbol.kind), &facts[symbol.signature])
}

fn symbol_type(kind: Kind) -> SymbolType {
    match kind {
        Kind::Function | Kind::Block => SymbolType::Function,
        Kind::Method | Kind::Constructor => SymbolType::Method,
        Kind::Macro => SymbolType::Macro,
        Kind::Class => SymbolType::Class,
        Kind::Struct => SymbolType::Struct,
        Kind::Interface => SymbolType::Interface,
        Kind::Trait => SymbolType::Trait,
        Kind::Enum => SymbolType::Enum,
        Kind::Type | Kind::Extension => SymbolType::Type,
        Kind::Module | Kind::Namespace | Kind::File => SymbolType::Module,
        Kind::Object | Kind::Constant => SymbolType::Constant,
        Kind::Variable => SymbolType::Variable,
        Kind::Property | Kind::Field => SymbolType::Property,
    }
}
