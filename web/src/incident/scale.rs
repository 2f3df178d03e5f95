//! Places times on the chart. Minutes matter near the onset and days far from it, so the scale is
//! logarithmic on both sides.

use changegraph_domain::Time;
use chrono::TimeDelta;

use crate::words;

/// Within about this many minutes of the onset, the scale is linear.
const LINEAR_MINUTES: f64 = 8.0;
/// In percent, so that a mark at either end is whole.
const MARGIN: f64 = 2.0;
const TICK_MINUTES: [i64; 7] = [10, 60, 360, 1440, 4320, 10_080, 43_200];
/// In percent. It keeps labels apart on a phone.
const LEAST_TICK_GAP: f64 = 13.0;

pub(super) struct Scale {
    onset: Time,
    pub(super) start: Time,
    pub(super) end: Time,
}

impl Scale {
    /// It shows at least an hour before the onset and half an hour after.
    pub(super) fn new(onset: Time, start: Time, end: Time) -> Self {
        let (start, end) =
            (start.min(onset - TimeDelta::hours(1)), end.max(onset + TimeDelta::minutes(30)));
        Self { onset, start, end }
    }

    /// In percent of the width, to one decimal place.
    pub(super) fn x(&self, at: Time) -> f64 {
        let stretched = |at: Time| {
            let minutes = (at - self.onset).as_seconds_f64() / 60.0;
            (minutes / LINEAR_MINUTES).asinh()
        };
        let (start, end) = (stretched(self.start), stretched(self.end));
        let share = ((stretched(at) - start) / (end - start)).clamp(0.0, 1.0);
        ((MARGIN + share * (100.0 - 2.0 * MARGIN)) * 10.0).round() / 10.0
    }

    /// Each tick's place and label. They count from the onset, so they hold in any time zone.
    pub(super) fn ticks(&self) -> Vec<(f64, String)> {
        let mut ticks = Vec::new();
        for (direction, sign) in [(-1, '−'), (1, '+')] {
            let mut last = self.x(self.onset);
            for span in TICK_MINUTES.map(|minutes| TimeDelta::minutes(direction * minutes)) {
                let x = self.x(self.onset + span);
                if (x - last).abs() >= LEAST_TICK_GAP && (5.0..=95.0).contains(&x) {
                    ticks.push((x, format!("{sign}{}", words::span(span))));
                    last = x;
                }
            }
        }
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minutes_stay_apart_on_a_week_and_all_times_stay_inside() {
        let onset = Time::UNIX_EPOCH;
        let scale = Scale::new(onset, onset - TimeDelta::days(7), onset);
        assert!(scale.x(onset) - scale.x(onset - TimeDelta::minutes(6)) > 5.0);
        let far = TimeDelta::days(999);
        assert_eq!((scale.x(onset - far), scale.x(onset + far)), (2.0, 98.0));
    }
}
