//! What a language tells the engine.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::extract::{Node, Outline, Shape, Term, Vocabulary};
use crate::facts::Kind;
use crate::project::Project;
use crate::report::ProcessType;

/// One language, or several that share their syntax and their imports.
///
/// [`declare`](Self::declare) and [`shape`](Self::shape) see one file's syntax and not its path,
/// because their results are cached by content. The other methods see paths and no syntax.
pub(crate) trait Language: Sync {
    /// Languages of one family can use each other's symbols, as Java and Kotlin do.
    fn family(&self) -> &'static str;

    fn grammars(&self) -> &'static [Grammar];

    fn syntax(&self) -> &'static Syntax;

    fn scoping(&self) -> &'static Scoping;

    /// Records the symbols, imports and local variables that `node` declares. Called for every
    /// named node, parents first.
    fn declare<'t>(&self, node: Node<'t>, out: &mut Outline<'t>);

    /// What `node` is as an expression or a type. Every name and member that `declare` has not
    /// claimed becomes a reference.
    fn shape<'t>(&self, node: Node<'t>) -> Shape<'t>;

    /// The text that `node` as a whole is compared by, where [`Syntax`] cannot say it. It keeps
    /// the node's line breaks, or is empty for what only a reader sees.
    fn spelling<'t>(&self, _node: Node<'t>) -> Option<Cow<'t, str>> {
        None
    }

    /// What, besides its name, tells which function a reference means, such as a call's argument
    /// labels. `callee` is the node whose shape made the reference.
    fn call_form(&self, _callee: Node<'_>) -> Option<String> {
        None
    }

    /// Whether a function with this signature can be meant by a [`call_form`](Self::call_form).
    fn accepts(&self, _signature: &str, _call_form: &str) -> bool {
        true
    }

    /// The positional arguments of a call, where their types choose among overloads.
    fn arguments<'t>(&self, _call: Node<'t>) -> Vec<Term<'t>> {
        Vec::new()
    }

    /// Rewords valid code that the grammar misreads without a sign, keeping every line in place.
    fn rephrase<'s>(&self, source: &'s str) -> Cow<'s, str> {
        source.into()
    }

    /// Rewrites valid code that the grammar rejects, keeping every line in place. It is tried only
    /// on a file with syntax errors, and kept only if it leaves less of the file in error.
    fn repair(&self, _source: &str) -> Option<String> {
        None
    }

    /// One spelling for the specifiers that mean the same outside module.
    fn outside_name<'s>(&self, specifier: &'s str) -> &'s str {
        specifier
    }

    /// Where the specifier of a `Term::module`, written in the file `from`, points.
    fn locate(&self, _specifier: &str, _from: &str, _project: &Project<'_>) -> Target {
        Target::External
    }

    /// The module called `name` below a file or a folder that declares no such name itself.
    fn submodule(&self, _parent: &str, _name: &str, _project: &Project<'_>) -> Option<Target> {
        None
    }

    /// What a name means that nothing declares or imports: a sibling crate, or a built-in.
    fn ambient(&self, _name: &str, _from: &str, _project: &Project<'_>) -> Option<Target> {
        None
    }

    /// What a file imports with no line of its own: namespaces, and files whose exports it sees.
    fn implicit_imports(&self, _from: &str, _project: &Project<'_>) -> Vec<Target> {
        Vec::new()
    }

    /// The namespace that a file belongs to by its place alone, as in Go and Swift.
    fn package_of(&self, _path: &str, _project: &Project<'_>) -> Option<String> {
        None
    }

    /// Folders that hold copies of dependencies, to which no import leads. A search passes over
    /// them, but for the folder that it starts in.
    fn vendored_folders<'p>(&self, _project: &Project<'p>) -> Vec<&'p str> {
        Vec::new()
    }

    /// How to find the files that import `path` without naming any of its symbols.
    fn importers(&self, _path: &str, _project: &Project<'_>) -> Vec<Mention> {
        Vec::new()
    }

    /// The entry point that a symbol is by where it lives, with a label that may be empty.
    fn entry_by_convention(&self, _symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
        None
    }
}

/// A tree-sitter grammar, and the files that it parses.
pub(crate) struct Grammar {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Files that are known by their whole name, such as `Rakefile`.
    pub file_names: &'static [&'static str],
    pub load: fn() -> tree_sitter::Language,
    /// Set where a whole file is one component. It rewrites the file as what the grammar reads,
    /// keeping every line in place.
    pub lower_component: Option<fn(&str) -> String>,
    pub vocabulary: OnceLock<Vocabulary>,
}

impl Grammar {
    pub(crate) const fn new(
        name: &'static str,
        extensions: &'static [&'static str],
        load: fn() -> tree_sitter::Language,
    ) -> Self {
        Self {
            name,
            extensions,
            file_names: &[],
            load,
            lower_component: None,
            vocabulary: OnceLock::new(),
        }
    }

    pub(crate) const fn of_components(mut self, lower: fn(&str) -> String) -> Self {
        self.lower_component = Some(lower);
        self
    }

    pub(crate) const fn with_file_names(mut self, file_names: &'static [&'static str]) -> Self {
        self.file_names = file_names;
        self
    }
}

/// Node kinds that the engine treats alike in every language. A kind whose name contains
/// `comment` needs no listing.
pub(crate) struct Syntax {
    /// Functions and closures: they hold local variables, and what is declared in them is local.
    pub functions: &'static [&'static str],
    /// Other nodes that hold local variables.
    pub blocks: &'static [&'static str],
    /// Siblings that belong to the declaration after them, such as Rust's attributes.
    pub attributes: &'static [&'static str],
    /// Nodes that never change meaning, such as an optional `;`.
    pub ignored: &'static [&'static str],
    /// Nodes whose parentheses add nothing to the shape of the tree.
    pub grouping: &'static [&'static str],
    /// Nodes that are compared as one piece of text, spaces included.
    pub verbatim: &'static [&'static str],
    /// Text in which one run of white space is as good as another.
    pub prose: &'static [&'static str],
    /// String delimiters in which `'` and `"` mean the same.
    pub quotes: &'static [&'static str],
    /// Nodes whose children belong to them by indentation alone.
    pub indented: &'static [&'static str],
    /// Keywords that only say who may see a symbol.
    pub visibility: &'static [&'static str],
    /// Keywords, one of which precedes every top-level name on the line that declares it; `=`
    /// stands for an assignment. A search of a shared namespace then parses only the files that
    /// may declare a name, and not all that use it. Leave it empty if there is no such rule.
    pub declarers: &'static [&'static str],
    /// Serves as `declarers` does, where a name may be declared with no keyword on its line, and
    /// functions are laid out as in C.
    pub has_c_functions: bool,
    /// Whether a local variable hides an outer name in its whole scope, and not only from its
    /// declaration on.
    pub hoists_locals: bool,
}

impl Syntax {
    pub(crate) const DEFAULT: Self = Self {
        functions: &[],
        blocks: &[],
        attributes: &[],
        ignored: &[],
        grouping: &["parenthesized_expression"],
        verbatim: &[],
        prose: &[],
        quotes: &[],
        indented: &[],
        visibility: &[],
        declarers: &[],
        has_c_functions: false,
        hoists_locals: false,
    };

    /// Whether a file's text shows which words it may declare. A family's languages agree on this.
    pub(crate) fn shows_declarations(&self) -> bool {
        self.has_c_functions || !self.declarers.is_empty()
    }
}

/// How names are looked up.
pub(crate) struct Scoping {
    /// Top-level symbols are seen by other files of the same package or namespace, with no import.
    pub shared_namespaces: bool,
    /// A package is the files directly in one folder, and only they add members to its types.
    /// [`Language::package_of`] names it `/folder/`.
    pub folder_packages: bool,
    /// Code in `a.b` also sees what `a` declares.
    pub nested_namespaces: bool,
    /// Wildcards are searched before the shared namespace, as C's includes are.
    pub wildcards_first: bool,
    /// Code in a namespace also sees the outermost one, though not those in between.
    pub global_fallback: bool,
    pub bare_members: BareMembers,
    /// Code in a nested type can name the methods of the types around it, not just their constants.
    pub nested_types_see_methods: bool,
    /// Other files can add members to a type: extensions, partial classes, reopened classes.
    pub open_types: bool,
    /// Functions may share a name, and the number of arguments chooses among them.
    pub overloads: bool,
    /// An inline module sees nothing around it unless it imports it.
    pub sealed_modules: bool,
    /// A function may share its name with a module or a field, and its use says which is meant.
    pub functions_apart: bool,
    /// A member that is not `Definition::overriding` has no namesake in an outside supertype.
    pub marks_overrides: bool,
    /// A type can declare that values of other types convert to it, and a generic overload can
    /// win over one that has to convert.
    pub converts_arguments: bool,
    pub extension_functions: ExtensionFunctions,
    /// An ending that the users of a class may leave off its name, as in `[Audit]`.
    pub optional_suffix: Option<&'static str>,
    /// Members that every object has, so that deleting an override breaks no caller.
    pub universal_members: &'static [&'static str],
    /// An import only gives a name an alias, so an unused one cannot fail.
    pub imports_load_nothing: bool,
    /// A `private` on a line of its own decides who may call the methods below it.
    pub visibility_by_section: bool,
    /// The method that runs when an object itself is called, such as `__call__`.
    pub call_member: Option<&'static str>,
}

impl Scoping {
    /// Each file is a module, and sees only what it imports.
    pub(crate) const FILE_MODULES: Self = Self {
        shared_namespaces: false,
        folder_packages: false,
        nested_namespaces: false,
        wildcards_first: false,
        global_fallback: false,
        bare_members: BareMembers::Nowhere,
        nested_types_see_methods: true,
        open_types: false,
        overloads: false,
        sealed_modules: false,
        functions_apart: false,
        marks_overrides: false,
        converts_arguments: false,
        extension_functions: ExtensionFunctions::None,
        optional_suffix: None,
        universal_members: &[],
        imports_load_nothing: false,
        visibility_by_section: false,
        call_member: None,
    };
}

/// Where a member can be named without `this`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BareMembers {
    Nowhere,
    /// In the class's body, but not in its methods.
    InClassBody,
    Everywhere,
}

/// Where the functions that have a `Definition::receiver` are found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ExtensionFunctions {
    None,
    /// Wherever their bare names are in scope. Inside one, `this` is the receiver.
    TopLevel,
    /// In the classes of every namespace that is in scope.
    InStaticClasses,
}

/// What an import points at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    File(String),
    /// A module declared inside a file, by the names that lead to it.
    Inside(String, Vec<String>),
    /// A folder whose members [`Language::submodule`] finds.
    Folder(String),
    /// A name given by [`Language::package_of`], or a declared namespace with `.` between its parts.
    Namespace(String),
    /// A dependency or the standard library.
    External,
    /// An outside module that [`Language::ambient`] names, where `External` would be a built-in.
    Dependency,
    /// It should be in the project, and is not.
    Missing,
}

/// A set of files that may import some file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Mention {
    /// Those that hold every word of this text.
    Text(String),
    /// Those at any depth in this folder.
    Under(String),
}

/// A symbol and where it lives.
pub(crate) struct Placed<'a> {
    pub path: &'a str,
    /// Empty for the file's top-level code.
    pub name: &'a str,
    pub kind: Kind,
    /// The type that it is a member of.
    pub owner: Option<&'a str>,
    pub is_public: bool,
    /// The names that the file's export lists give it.
    pub exported_as: Vec<&'a str>,
}
