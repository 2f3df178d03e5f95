//! What a frame's path says by itself, before any repository is looked at.

use std::sync::LazyLock;

use changegraph_domain::Frame;
use percent_encoding::percent_decode_str;
use regex::Regex;

/// The top folders of Go's standard library, with which `-trimpath` starts its paths.
const GO_PACKAGES: &str = "archive|bufio|bytes|compress|container|context|crypto|database|encoding|\
    fmt|html|internal|io|iter|log|maps|math|mime|net|os|reflect|regexp|runtime|slices|sort|\
    strconv|strings|sync|syscall|testing|text|time";

static RUNTIME: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"^(node:|ext:|dart:|<|\[|native$|internal/.*\.js$|/var/runtime/)|/node_modules/",
        r"/lib(64)?/(python[0-9.]+|ruby/[0-9.]+)/|/Python[0-9]+/[Ll]ib/",
        r"/([A-Za-z]*conda[0-9]*|miniforge[0-9]*|envs/[^/]+|cpython-[^/]+)/[Ll]ib/.*\.py$",
        r"^(contextlib|functools|queue|runpy|selectors|shutil|socket|socketserver|ssl|subprocess|threading)\.py$",
        r"^/usr/(local/)?(share|lib|lib64)/([^/]+-gnu/)?(perl|lua|php|erlang|elixir|R/)|/\.luarocks/",
        &format!(
            r"(^|/(go[-0-9.]*|golang|libexec|x64|toolchain@[^/]+)/src/)({GO_PACKAGES})/.*\.(go|s)$"
        ),
        r"^/rustc/|/rustlib/src/|^library/(std|core|alloc)/",
        r"^(java|javax|jdk|sun|kotlin|kotlinx|scala)/.*\.(java|kt|scala)$",
        r"^/usr/(include|lib/gcc)/|/(sysdeps|libsanitizer|compiler-rt|libstdc\+\+-v3)/",
        r"^\.\.?/(assert|csu|libio|malloc|nptl|stdio-common|stdlib)/[^/]+\.c$",
    ];
    Regex::new(&patterns.join("|")).expect("the pattern is valid")
});

static BUNDLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(^|/)(_next|\.next|\.nuxt|_nuxt|\.output|dist|build|out|assets|chunks|static/js)/.*\.[cm]?js$|[.-](min|bundle|chunk|[0-9a-f]{8,})\.[cm]?js$|(^|/)bundle\.js$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether the path is spelled like one of a language's runtime or standard library.
pub(super) fn is_runtime(path: &str) -> bool {
    RUNTIME.is_match(path)
}

pub(super) fn is_bundle(path: &str) -> bool {
    BUNDLE.is_match(path)
}

/// The ways in which a frame names its file, with the one to show last.
pub(super) fn spellings(frame: &Frame) -> Vec<String> {
    if let Some(path) = in_jvm_package(frame) {
        return vec![path];
    }
    let paths = [&frame.abs_path, &frame.filename].into_iter().flatten();
    paths.map(|path| clean(path)).filter(|path| !path.is_empty()).collect()
}

/// The JVM gives a bare file name, whose folders are the class's package.
pub(super) fn in_jvm_package(frame: &Frame) -> Option<String> {
    let name = frame.filename.as_ref().filter(|name| !name.contains('/'))?;
    let is_jvm = [".java", ".kt", ".scala", ".groovy"].iter().any(|it| name.ends_with(it));
    let of_function = || Some(frame.function.as_ref()?.rsplit_once('.')?.0);
    let class = frame.module.as_deref().or_else(of_function)?;
    let (package, _class) = class.rsplit_once('.').filter(|_| is_jvm)?;
    Some(format!("{}/{name}", package.replace('.', "/")))
}

fn clean(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let path = path.split('?').next().unwrap_or_default();
    // Turbopack names a module like `[project]/src/cart.ts [app-rsc] (ecmascript)`.
    let path = match path.split_once("[project]/") {
        Some((_, module)) => module.split(" [").next().unwrap_or(module),
        None => path,
    };
    match path.split_once("://") {
        Some(_) => {
            let url = path.split('#').next().unwrap_or_default();
            without_detours(&percent_decode_str(url).decode_utf8_lossy())
        }
        None => without_detours(path),
    }
}

/// Resolves each `..` that follows a folder, as in the paths of an out-of-tree build.
fn without_detours(path: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        match kept.last() {
            Some(last) if segment == ".." && !["", ".", ".."].contains(last) => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    kept.join("/")
}
