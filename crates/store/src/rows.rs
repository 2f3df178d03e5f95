//! Many rows in one statement, which costs a fraction of one statement for each.

use std::collections::HashMap;
use std::hash::Hash;

/// One parameter of an `unnest`.
pub(crate) fn column<'a, Row, Cell>(rows: &'a [Row], cell: impl Fn(&'a Row) -> Cell) -> Vec<Cell> {
    rows.iter().map(cell).collect()
}

/// The fewest groups in which no key repeats, since an upsert may change a row only once.
pub(crate) fn waves<Row, Key: Hash + Eq>(
    rows: impl IntoIterator<Item = Row>,
    key: impl Fn(&Row) -> Key,
) -> Vec<Vec<Row>> {
    let (mut waves, mut seen) = (Vec::<Vec<Row>>::new(), HashMap::new());
    for row in rows {
        let wave = *seen.entry(key(&row)).and_modify(|wave| *wave += 1).or_insert(0);
        match waves.get_mut(wave) {
            Some(wave) => wave.push(row),
            None => waves.push(vec![row]),
        }
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_goes_into_the_next_wave() {
        let found = waves(["a1", "b1", "a2", "c1", "a3", "b2"], |row| row.as_bytes()[0]);

        assert_eq!(found, [vec!["a1", "b1", "c1"], vec!["a2", "b2"], vec!["a3"]]);
    }
}
