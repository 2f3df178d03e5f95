//! Clean traces, each with the outline of its failure.
//!
//! They are the output of small programs on the runtimes that `docs/why.md` lists, with plain paths
//! and at times fewer frames. Only `v8_paths` was put together, from paths that are hard to split.

pub(crate) struct Sample {
    pub(crate) name: &'static str,
    pub(crate) text: &'static str,
    pub(crate) outline: &'static str,
}

macro_rules! samples {
    ($($name:ident)+) => {
        &[$(Sample {
            name: stringify!($name),
            text: include_str!(concat!("../samples/", stringify!($name), ".txt")),
            outline: include_str!(concat!("../samples/", stringify!($name), ".outline")),
        }),+]
    };
}

pub(crate) const SAMPLES: &[Sample] = samples! {
    asan bun deno dotnet dotnet_aggregate faulthandler firefox gdb gdb_core gdb_exception gdb_full
    gdb_threads go_deadlock go_errors go_panic go_race go_recovered ipython java_cause jest
    kotlin_logback laravel lsan mono node_cause node_event node_syntax node_test php
    php_long_message pytest_long pytest_short python_chain python_group python_syntax rails
    ruby_cause ruby_reversed ruby_syntax ruby_thread rust_anyhow rust_backtrace rust_old rust_thread
    rust_unwrap safari tsan ubsan v8_paths valgrind vitest
};
