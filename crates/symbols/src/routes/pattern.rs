//! Compares the path of a request with that of a route, in any framework's syntax.

use std::cmp::Reverse;

use crate::facts::COMPUTED_PATH;

const VERBS: [&str; 10] =
    ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "ANY", "ALL", "USE"];
/// A proxy, or a prefix that is set at run time, may add or remove this many leading segments.
const MOST_UNEXPLAINED: usize = 3;
/// With versions, such as `v2`, these are what such a prefix is mostly made of.
const USUAL_PREFIXES: [&str; 5] = ["api", "rest", "app", "internal", "public"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    /// `None` for any.
    pub verb: Option<&'static str>,
    segments: Vec<Segment>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Segment {
    Fixed(String),
    Parameter,
    /// A parameter that takes all that is left.
    Rest,
}

/// How well a route fits a request. Fields are compared in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    fixed_segments: usize,
    unexplained: Reverse<usize>,
    is_bounded: bool,
    names_verb: bool,
    /// A parameter took a word such as `daily`, which another route may have as a fixed segment.
    pub takes_word: bool,
}

/// `GET /orders` as its verb and its path.
pub fn split_verb(label: &str) -> (Option<&'static str>, &str) {
    let (first, rest) = label.trim().split_once(' ').unwrap_or((label.trim(), ""));
    match VERBS.into_iter().find(|verb| verb.eq_ignore_ascii_case(first)) {
        Some(verb) => (Some(verb), rest.trim_start()),
        None => (None, label.trim()),
    }
}

impl Pattern {
    pub(super) fn new(label: &str) -> Self {
        let (verb, path) = split_verb(label);
        // Rails ends each path with a format, and a regular expression has slashes of its own.
        let path = path.replace("(.:format)", "").replace("[^/", "[");
        let parts = path.split('/').map(|part| part.trim_matches(['^', '$', '?']));
        let is_known = |part: &&str| !part.is_empty() && !part.contains(COMPUTED_PATH);
        Self {
            verb: verb.filter(|verb| !matches!(*verb, "ANY" | "ALL")),
            segments: parts.filter(is_known).map(Segment::new).collect(),
        }
    }

    pub(super) fn below(&self, prefix: &str) -> Self {
        Self {
            verb: self.verb,
            segments: [Self::new(prefix).segments, self.segments.clone()].concat(),
        }
    }

    pub(super) fn fixed(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().filter_map(|segment| match segment {
            Segment::Fixed(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether it serves every request that `other` does, by the same fixed segments.
    pub(super) fn replaces(&self, other: &Self) -> bool {
        let is_same = |pair: (&Segment, &Segment)| match pair {
            (Segment::Fixed(ours), Segment::Fixed(theirs)) => ours.eq_ignore_ascii_case(theirs),
            (ours, theirs) => ours == theirs,
        };
        self.segments.len() == other.segments.len()
            && self.segments.iter().zip(&other.segments).all(is_same)
            && self.verb.zip(other.verb).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// Whether a route of which only these parts are known may serve `request`.
    pub(super) fn may_serve(&self, request: &Self) -> bool {
        let is_asked_for = |ours: &str| request.fixed().any(|it| it.eq_ignore_ascii_case(ours));
        self.verb.zip(request.verb).is_none_or(|(ours, asked)| ours == asked)
            && self.fixed().all(|it| is_usual_prefix(it) || is_asked_for(it))
    }

    /// `None` when this route does not serve `request`. See [`super::Query`] for `is_stated`.
    pub(super) fn fit(&self, request: &Self, is_stated: bool) -> Option<Fit> {
        match (self.verb, request.verb) {
            (Some("USE"), _) => return None,
            (Some(ours), Some(asked)) if ours != asked && (ours, asked) != ("GET", "HEAD") => {
                return None;
            }
            _ => {}
        }
        let verb = request.verb;
        // A stated route may have one segment more, such as the service's name.
        let of_request =
            (0..=request.prefix_length(usize::from(is_stated))).map(|count| (0, count));
        let of_route = (1..=self.prefix_length(1)).filter(|_| is_stated).map(|count| (count, 0));
        let fits = of_request.chain(of_route).filter_map(|(ours, asked)| {
            let (route, request) = (&self.segments[ours..], &request.segments[asked..]);
            let fixed_segments = common_fixed(route, request)?;
            let is_bounded = !route.contains(&Segment::Rest);
            // With nothing fixed in common, only a whole match is more than chance.
            (fixed_segments > 0 || (is_stated && ours + asked == 0 && is_bounded)).then_some(Fit {
                fixed_segments,
                unexplained: Reverse(ours + asked),
                is_bounded,
                names_verb: self.verb.is_some() && self.verb == verb,
                takes_word: request
                    .iter()
                    .zip(route)
                    .any(|(asked, ours)| asked.is_word() && !matches!(ours, Segment::Fixed(_))),
            })
        });
        fits.max()
    }

    /// How many leading segments may be a prefix, of which `unusual` may be any word.
    fn prefix_length(&self, mut unusual: usize) -> usize {
        let may_be_prefix = |segment: &&Segment| match segment {
            Segment::Fixed(text) if is_usual_prefix(text) => true,
            Segment::Fixed(_) if unusual > 0 => {
                unusual -= 1;
                true
            }
            _ => false,
        };
        self.segments.iter().take(MOST_UNEXPLAINED).take_while(may_be_prefix).count()
    }
}

pub(super) fn is_usual_prefix(segment: &str) -> bool {
    let version = segment.strip_prefix('v').unwrap_or_default();
    USUAL_PREFIXES.contains(&segment) || version.starts_with(|c: char| c.is_ascii_digit())
}

fn common_fixed(route: &[Segment], request: &[Segment]) -> Option<usize> {
    let mut asked = request.iter();
    let mut common = 0;
    for segment in route {
        match (segment, asked.next()) {
            (Segment::Rest, _) => return Some(common),
            (Segment::Parameter, Some(_)) => {}
            (Segment::Fixed(ours), Some(Segment::Fixed(text)))
                if ours.eq_ignore_ascii_case(text) =>
            {
                common += 1;
            }
            _ => return None,
        }
    }
    asked.next().is_none().then_some(common)
}

impl Segment {
    fn new(text: &str) -> Self {
        let takes_rest = ["...", ":path}", "<path:", "{*"].iter().any(|sign| text.contains(sign));
        if takes_rest || text.starts_with('*') {
            Self::Rest
        } else if text.contains([':', '{', '[', '<', '(', '*', '$']) {
            Self::Parameter
        } else {
            Self::Fixed(text.to_owned())
        }
    }

    fn is_word(&self) -> bool {
        let Self::Fixed(text) = self else { return false };
        // `top10` is a word, and `a1b2` is an ID.
        let letters = text.trim_end_matches(char::is_numeric);
        !letters.is_empty() && !letters.contains(char::is_numeric)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(route: &str, request: &str) -> Option<Fit> {
        Pattern::new(route).fit(&Pattern::new(request), true)
    }

    #[test]
    fn a_parameter_is_the_same_in_any_syntax() {
        let spellings = [
            "/orders/:id/items",
            "/orders/{id}/items/",
            "/orders/[id]/items",
            "orders/<int:pk>/items/",
            r"^orders/(?P<pk>[^/.]+)/items/$",
            "/orders/:id/items(.:format)",
        ];
        for route in spellings {
            for request in spellings.into_iter().chain(["GET /orders/8812/items"]) {
                assert_eq!(
                    fit(route, request),
                    fit(spellings[0], spellings[0]),
                    "{route} {request}"
                );
            }
        }
    }

    #[test]
    fn a_route_serves_only_its_own_requests() {
        for (route, request) in [
            ("GET /orders", "POST /orders"),
            ("/orders", "/orders/1"),
            ("/orders/new", "/orders/:id"),
            ("/:id", "/api/orders"),
            ("/*", "/api/orders"),
            ("/items", "/orders/:id/items"),
            ("/users", "/api/teams/7/users"),
        ] {
            assert_eq!(fit(route, request), None, "{route} {request}");
        }
    }

    #[test]
    fn a_path_in_free_text_must_fit_closely() {
        for (route, path, fits) in [
            ("/orders/:id", "/api/v1/orders/7", true),
            ("/api/v1/orders/:id", "/v1/orders/7", false),
            ("/users", "/tmp/users", false),
            ("/:code", "/data", false),
        ] {
            assert!(fit(route, path).is_some(), "{route} {path}");
            assert_eq!(
                Pattern::new(route).fit(&Pattern::new(path), false).is_some(),
                fits,
                "{path}"
            );
        }
    }

    #[test]
    fn the_most_exact_route_fits_best() {
        let routes = ["/api/orders/new", "/orders/new", "/orders/:id", "/orders/*rest"];
        let fits = routes.map(|route| fit(route, "/api/orders/new").unwrap());
        assert!(fits.is_sorted_by(|a, b| a > b), "{fits:?}");
    }
}
