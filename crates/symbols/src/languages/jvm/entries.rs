//! The routes, jobs, commands and tests of Spring, JAX-RS, Micronaut, servlets, JUnit and their like.

use crate::languages::annotation::{Annotation, find, route};
use crate::languages::prelude::*;

const HTTP_METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];
const PATHS: [&str; 5] = ["RequestMapping", "Path", "Controller", "WebServlet", "HttpExchange"];
const UNLABELLED_ROUTES: [&str; 6] = [
    "ExceptionHandler",
    "ModelAttribute",
    "MessageMapping",
    "QueryMapping",
    "MutationMapping",
    "SchemaMapping",
];
const JOBS: [&str; 6] =
    ["Scheduled", "Schedule", "Incoming", "ConsumeEvent", "Subscribe", "KafkaHandler"];
const TESTS: [&str; 5] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"];

/// A function with a body, and what frameworks know it by.
pub(crate) struct Method<'t> {
    pub name: &'t str,
    pub annotations: Vec<Annotation<'t>>,
    pub class_annotations: Vec<Annotation<'t>>,
    /// The class's direct supertypes, as they are written.
    pub bases: Vec<Node<'t>>,
}

impl Method<'_> {
    pub(crate) fn entry(&self) -> Option<(ProcessType, String)> {
        self.mapped_route().or_else(|| self.servlet_route()).or_else(|| {
            let kind = self.by_annotation().or_else(|| self.by_base())?;
            Some((kind, String::new()))
        })
    }

    pub(crate) fn is_test(&self) -> bool {
        find(&self.annotations, &TESTS).is_some()
    }

    fn mapped_route(&self) -> Option<(ProcessType, String)> {
        let (verb, mapping) =
            self.annotations.iter().find_map(|&mapping| Some((mapped_verb(mapping)?, mapping)))?;
        let path = mapping.path().or_else(|| find(&self.annotations, &PATHS)?.path());
        Some(route(verb, self.prefix().iter().chain(&path).map(String::as_str)))
    }

    fn servlet_route(&self) -> Option<(ProcessType, String)> {
        let verb = http_method(self.name.strip_prefix("do")?)?;
        self.extends("Servlet").then(|| route(verb, self.prefix().as_deref()))
    }

    fn prefix(&self) -> Option<String> {
        let mut mappings =
            self.class_annotations.iter().filter(|mapping| PATHS.contains(&mapping.name));
        mappings.find_map(|mapping| mapping.path())
    }

    fn by_annotation(&self) -> Option<ProcessType> {
        self.annotations.iter().find_map(|annotation| match annotation.name {
            name if JOBS.contains(&name) || name.ends_with("Listener") => Some(ProcessType::Job),
            name if UNLABELLED_ROUTES.contains(&name) => Some(ProcessType::Route),
            "ShellMethod" | "Command" => Some(ProcessType::Command),
            _ => None,
        })
    }

    fn by_base(&self) -> Option<ProcessType> {
        let is_command = self.extends("Runner")
            || self.extends("Command")
            || find(&self.class_annotations, &["Command"]).is_some();
        match self.name {
            "run" | "call" if is_command => Some(ProcessType::Command),
            "execute" if self.extends("Job") || self.extends("Tasklet") => Some(ProcessType::Job),
            "onMessage" | "onApplicationEvent" if self.extends("Listener") => {
                Some(ProcessType::Job)
            }
            "doWork" if self.extends("Worker") => Some(ProcessType::Job),
            "doFilter" | "doFilterInternal" if self.extends("Filter") => Some(ProcessType::Route),
            "handleRequest" if self.extends("Handler") => Some(ProcessType::Route),
            "handle" if self.extends("HttpHandler") => Some(ProcessType::Route),
            "onCreate" if self.extends("Activity") => Some(ProcessType::Page),
            _ => None,
        }
    }

    fn extends(&self, suffix: &str) -> bool {
        let mut names = self.bases.iter().filter_map(|base| base.text().split('<').next());
        names.any(|name| name.ends_with(suffix))
    }
}

/// The verb of `@GetMapping`, `@GET` or `@Get`. A `@RequestMapping` may have none.
fn mapped_verb(mapping: Annotation<'_>) -> Option<&'static str> {
    if mapping.name != "RequestMapping" {
        return http_method(mapping.name.strip_suffix("Mapping").unwrap_or(mapping.name));
    }
    let mut words = mapping.argument("method").into_iter().flat_map(Node::subtree);
    Some(words.find_map(|word| http_method(word.text())).unwrap_or_default())
}

pub(crate) fn http_method(name: &str) -> Option<&'static str> {
    HTTP_METHODS.into_iter().find(|verb| verb.eq_ignore_ascii_case(name))
}
