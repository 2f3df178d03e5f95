//! Compares files with the route of the request that failed, for want of frames.

use std::fmt;

use changegraph_domain::snapshot::{Location, Snapshot};

use crate::clues::words_of;

/// Where Next.js puts the code that it builds for each route.
const BUNDLE_FOLDERS: [&str; 4] =
    ["/server/app/", "/server/pages/", "/chunks/app/", "/chunks/pages/"];
/// Segments that do not tell one route from another.
const COMMON_SEGMENTS: &[&str] = &["api", "app", "index", "layout", "page", "route"];

pub(crate) struct Route {
    text: String,
    /// The words of each segment that is no parameter.
    segments: Vec<Vec<String>>,
}

impl Route {
    /// `None` where a frame is in the repository, which says far more.
    pub(crate) fn of(snapshot: &Snapshot) -> Option<Self> {
        let locations =
            || snapshot.code.iter().flat_map(|code| &code.frames).map(|it| &it.location);
        if locations().any(|location| matches!(location, Location::Repo { .. })) {
            return None;
        }
        let of_bundle = |location: &Location| {
            let Location::Bundle { reported } = location else { return None };
            let (_, file) = BUNDLE_FOLDERS.iter().find_map(|folder| reported.split_once(folder))?;
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            let hashed = stem
                .rsplit_once('-')
                .filter(|(_, hash)| hash.bytes().all(|b| b.is_ascii_hexdigit()));
            Some(format!("/{}", hashed.map_or(stem, |(name, _)| name)))
        };
        Some(Self::new(
            snapshot.incident.failure.route.clone().or_else(|| locations().find_map(of_bundle))?,
        ))
    }

    fn new(text: String) -> Self {
        let is_fixed = |segment: &&str| {
            !segment.is_empty()
                && !COMMON_SEGMENTS.contains(segment)
                && segment.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte))
        };
        let segments = text.split('/').filter(is_fixed).map(|it| words_of(it).collect());
        Self { segments: segments.filter(|words: &Vec<_>| !words.is_empty()).collect(), text }
    }

    /// The path that has most of the segments, and their share in percent.
    pub(crate) fn best_match<'a>(&self, paths: &[&'a str]) -> Option<(&'a str, i32)> {
        let count = |path: &str| {
            let words: Vec<_> = words_of(path).collect();
            self.segments
                .iter()
                .filter(|segment| words.windows(segment.len()).any(|it| it == *segment))
                .count()
        };
        let counted = paths.iter().rev().map(|&path| (path, count(path)));
        let (path, most) =
            counted.max_by_key(|&(_, count)| count).filter(|&(_, count)| count > 0)?;
        Some((path, (100 * most / self.segments.len()) as i32))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_matches_by_its_fixed_segments_however_a_framework_spells_them() {
        let route = Route::new("/api/v2/gift-cards/[id]/redeem".to_owned());
        let share = |path| route.best_match(&[path]).map(|(_, percent)| percent);
        assert_eq!(share("app/api/gift-cards/[id]/redeem/route.ts"), Some(100));
        assert_eq!(share("src/GiftCardsController.java"), Some(50));
        assert_eq!(share("app/api/cards/[id]/route.ts"), None);
        assert_eq!(Route::new("/".to_owned()).best_match(&["app/page.tsx"]), None);
    }
}
