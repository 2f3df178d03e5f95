//! Compares two values of a setting by size.

/// Each unit in its kind's smallest. `m` is a thousandth of a core, or else a minute or a megabyte,
/// which [`is_lowered`] tells by the other value's unit.
pub(crate) const UNITS: &[(&str, f64)] = &[
    ("", 1.0),
    ("m", 0.001),
    ("k", 1e3),
    ("kb", 1e3),
    ("ki", 1024.0),
    ("mb", 1e6),
    ("mi", 1_048_576.0),
    ("g", 1e9),
    ("gb", 1e9),
    ("gi", 1_073_741_824.0),
    ("ms", 0.001),
    ("s", 1.0),
    ("h", 3600.0),
];

/// `None` unless both are quantities. Text around one, as in `-Xmx512m`, must be the same in both.
pub fn is_lowered(before: &str, after: &str) -> Option<bool> {
    let same = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
    let lead =
        before.get(..same)?.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.');
    let start = lead.len() + before[lead.len()..].find(|c: char| c.is_ascii_digit())?;
    let (before, after) = (quantity(&before[start..])?, quantity(after.get(start..)?)?);
    let size = |(number, unit): &(f64, String), (_, other): &(f64, String)| {
        let factor = match (unit.as_str(), other.as_str()) {
            ("m", "s" | "ms" | "h") => 60.0,
            ("m", other) if !["", "m"].contains(&other) => 1e6,
            _ => UNITS.iter().find(|(name, _)| name == unit)?.1,
        };
        Some(number * factor)
    };
    Some(size(&after, &before)? < size(&before, &after)?)
}

fn quantity(text: &str) -> Option<(f64, String)> {
    let word = text.split_whitespace().next()?;
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    Some((word[..word.len() - unit.len()].parse().ok()?, unit.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_compared_in_their_units() {
        for (before, after, lowered) in [
            ("1Gi", "256Mi", Some(true)),
            ("512Mi", "1Gi", Some(false)),
            ("1", "250m", Some(true)),
            ("2m", "30s", Some(true)),
            ("30s", "500ms", Some(true)),
            ("100", "10", Some(true)),
            ("-Xms1g -Xmx2g", "-Xms1g -Xmx512m", Some(true)),
            ("info", "debug", None),
            ("1.2.3", "1.2.2", None),
        ] {
            assert_eq!(is_lowered(before, after), lowered, "{before} to {after}");
        }
    }
}
