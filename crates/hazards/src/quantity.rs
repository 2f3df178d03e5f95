//! Compares two values of a setting by size.

/// Each unit in its kind's smallest. `m` is a thousandth of a core, or else a minute or a megabyte,
/// which [`is_lowered`] tells by the other value's unit.
pub(crate) const UNITS: &[(&str, f64)] = &[
    ("", 1.0),
    // Java's and Kotlin's `long`.
    ("l", 1.0),
    ("m", 0.001),
    ("k", 1e3),
    ("kb", 1e3),
    ("ki", 1024.0),
    ("mb", 1e6),
    ("mi", 1_048_576.0),
    ("g", 1e9),
    ("gb", 1e9),
    ("gi", 1_073_741_824.0),
    ("t", 1e12),
    ("tb", 1e12),
    ("ti", 1_099_511_627_776.0),
    ("mib", 1_048_576.0),
    ("gib", 1_073_741_824.0),
    ("ms", 0.001),
    ("millisecond", 0.001),
    ("s", 1.0),
    ("sec", 1.0),
    ("second", 1.0),
    ("min", 60.0),
    ("minute", 60.0),
    ("h", 3600.0),
    ("hour", 3600.0),
    ("d", 86_400.0),
];

pub(crate) struct Quantities<'a> {
    /// The text in front of both.
    pub(crate) lead: &'a str,
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
}

/// `None` unless both are quantities. Text around one, as in `-Xmx512m`, must be the same in both.
pub fn is_lowered(before: &str, after: &str) -> Option<bool> {
    let Quantities { from, to, .. } = quantities(before, after)?;
    Some(size(to, from)? < size(from, to)?)
}

/// The two quantities without the text around them, if the second is the smaller.
pub(crate) fn lowering<'a>(before: &'a str, after: &'a str) -> Option<Quantities<'a>> {
    quantities(before, after).filter(|_| is_lowered(before, after) == Some(true))
}

/// In each value, the first quantity that differs: `512m`, `30_000` or `5 * time.Second`.
fn quantities<'a>(before: &'a str, after: &'a str) -> Option<Quantities<'a>> {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    let is_product = before.contains('*') || after.contains('*');
    let is_part = |c: char| is_inside(c) || (is_product && " *".contains(c));
    let same = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
    let lead = before.get(..same)?.trim_end_matches(is_part);
    let start = lead.len() + before[lead.len()..].find(|c: char| c.is_ascii_digit())?;
    let has_same_lead = after.get(..start) == Some(&before[..start]);
    let quantity = |text: &'a str| Some(text.get(start..)?.split(|c| !is_part(c)).next()?.trim());
    has_same_lead.then_some(Quantities {
        lead: &before[..start],
        from: quantity(before)?,
        to: quantity(after)?,
    })
}

fn size(quantity: &str, other: &str) -> Option<f64> {
    // Go and Compose write a duration as `1m30s`.
    let parts = Vec::from_iter(quantity.split_inclusive(['h', 'm', 's']));
    if parts.len() > 1 && parts.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit())) {
        return parts.iter().map(|part| size(part, "1s")).sum();
    }
    let other = other.rsplit(|c: char| c.is_ascii_digit()).next()?.to_lowercase();
    let factor = |text: &str| {
        let (number, unit) = number_and_unit(text.trim());
        let scale = match (unit.as_str(), other.as_str()) {
            ("m", "s" | "ms" | "h" | "d") => 60.0,
            ("m", other) if !["", "m"].contains(&other) => 1e6,
            // Code spells a unit as `time.Second` or `30.seconds`.
            _ => {
                let unit = unit.rsplit('.').next()?;
                let is_it = |name: &str| {
                    name == unit || (name.len() > 2 && unit.strip_suffix('s') == Some(name))
                };
                UNITS.iter().find(|(name, _)| is_it(name))?.1
            }
        };
        let is_bare_unit = number.is_empty() && quantity.contains('*');
        Some(scale * if is_bare_unit { 1.0 } else { number.parse::<f64>().ok()? })
    };
    quantity.split('*').map(factor).product()
}

fn number_and_unit(text: &str) -> (String, String) {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || "._".contains(c));
    (text[..text.len() - unit.len()].replace('_', ""), unit.to_lowercase())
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
            ("1m30s", "10s", Some(true)),
            ("1m30s", "2m", Some(false)),
            ("100", "10", Some(true)),
            ("-Xms1g -Xmx2g", "-Xms1g -Xmx512m", Some(true)),
            ("30_000;", "5_000;", Some(true)),
            ("30 * time.Second", "2 * time.Minute", Some(false)),
            ("60 * 1000", "60 * 100", Some(true)),
            ("2.minutes", "30.seconds", Some(true)),
            ("Duration::from_secs(30);", "Duration::from_secs(3);", Some(true)),
            ("Duration::from_secs(30);", "Duration::from_mins(3);", None),
            ("info", "debug", None),
            ("1.2.3", "1.2.2", None),
        ] {
            assert_eq!(is_lowered(before, after), lowered, "{before} to {after}");
        }
    }
}
