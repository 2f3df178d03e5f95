//! The results, printed as Markdown as they come in.

use std::fmt::Display;
use std::process::ExitCode;
use std::time::Duration;

pub(crate) struct Table {
    misses: usize,
}

pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Table {
    pub(crate) fn begin() -> Self {
        println!("| Measure | Result | Target |\n| --- | --- | --- |");
        Self { misses: 0 }
    }

    pub(crate) fn note(&self, measure: &str, result: impl Display) {
        println!("| {measure} | {result} | |");
    }

    pub(crate) fn judge(&mut self, measure: &str, result: f64, target: Target) {
        let (is_met, target) = match target {
            Target::AtLeast(least) => (result >= least, format!("at least {least}")),
            Target::AtMost(most) => (result <= most, format!("at most {most}")),
        };
        self.misses += usize::from(!is_met);
        let decimals = if result < 10.0 && result.fract() != 0.0 { 2 } else { 0 };
        let miss = if is_met { "" } else { ", **missed**" };
        println!("| {measure} | {result:.decimals$}{miss} | {target} |");
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.misses > 0))
    }
}

/// In milliseconds, by nearest rank.
pub(crate) fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}
