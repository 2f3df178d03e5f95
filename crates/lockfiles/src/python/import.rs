//! From a module's path to the distribution that ships it.

use super::normalize;

/// Packages that many distributions share, each adding a subpackage named like itself.
const NAMESPACES: &[&str] = &[
    "airflow.providers",
    "aws_cdk",
    "azure",
    "azure.ai",
    "azure.data",
    "azure.keyvault",
    "azure.mgmt",
    "azure.monitor",
    "azure.storage",
    "backports",
    "databricks",
    "google",
    "google.ai",
    "google.cloud",
    "jaraco",
    "llama_index",
    "llama_index.embeddings",
    "llama_index.llms",
    "opentelemetry",
    "opentelemetry.exporter",
    "opentelemetry.instrumentation",
    "oslo",
    "repoze",
    "ruamel",
    "snowflake",
    "sphinxcontrib",
    "zope",
];

/// Modules, and the distributions that ship them under a name which no rule predicts.
const DISTRIBUTIONS: &[(&str, &[&str])] = &[
    ("airflow", &["apache-airflow", "apache-airflow-core"]),
    ("allauth", &["django-allauth"]),
    ("attr", &["attrs"]),
    ("bs4", &["beautifulsoup4"]),
    ("bson", &["pymongo"]),
    ("cffi-backend", &["cffi"]),
    ("corsheaders", &["django-cors-headers"]),
    ("crispy-forms", &["django-crispy-forms"]),
    ("crypto", &["pycryptodome"]),
    ("cryptodome", &["pycryptodomex"]),
    ("cv2", &["opencv-python", "opencv-python-headless", "opencv-contrib-python"]),
    ("debug-toolbar", &["django-debug-toolbar"]),
    ("django-filters", &["django-filter"]),
    ("dns", &["dnspython"]),
    ("environ", &["django-environ"]),
    ("factory", &["factory-boy"]),
    ("fitz", &["pymupdf"]),
    ("google-oauth2", &["google-auth"]),
    ("google-protobuf", &["protobuf"]),
    ("googleapiclient", &["google-api-python-client"]),
    ("graphql", &["graphql-core"]),
    ("gridfs", &["pymongo"]),
    ("grpc", &["grpcio"]),
    ("imblearn", &["imbalanced-learn"]),
    ("mpl-toolkits", &["matplotlib"]),
    ("mysql", &["mysql-connector-python"]),
    ("mysqldb", &["mysqlclient"]),
    ("opentelemetry-context", &["opentelemetry-api"]),
    ("opentelemetry-metrics", &["opentelemetry-api"]),
    ("opentelemetry-trace", &["opentelemetry-api"]),
    ("pil", &["pillow"]),
    ("pkg-resources", &["setuptools"]),
    ("rest-framework", &["djangorestframework"]),
    ("rest-framework-simplejwt", &["djangorestframework-simplejwt"]),
    ("skimage", &["scikit-image"]),
    ("sklearn", &["scikit-learn"]),
    ("snowflake-connector", &["snowflake-connector-python"]),
    ("storages", &["django-storages"]),
    ("strawberry", &["strawberry-graphql"]),
    ("telegram", &["python-telegram-bot"]),
    ("websocket", &["websocket-client"]),
];

/// What distributions add to a module's name: `PyYAML`, `python-dateutil`, `psycopg2-binary`.
const PREFIXES: &[&str] = &["py", "py-", "python-", "apache-"];
const SUFFIXES: &[&str] = &["py", "-py", "python", "-python", "-binary", "-cpu", "-gpu"];

/// A top-level module or package, or one inside a namespace: `yaml`, `google.cloud.storage`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Import(String);

impl Import {
    pub(crate) fn at(path: &[&str]) -> Option<Self> {
        let folder = path.iter().rposition(|s| matches!(*s, "site-packages" | "dist-packages"))?;
        let inside = path[folder + 1..].iter().filter(|segment| !segment.ends_with(".egg"));
        let mut modules = inside.filter_map(|segment| segment.split('.').next());
        let mut name = modules.next().filter(|name| !name.is_empty())?.to_owned();
        while NAMESPACES.contains(&name.as_str())
            && let Some(module) = modules.next().filter(|module| !module.starts_with('_'))
        {
            name = format!("{name}.{module}");
        }
        Some(Self(name))
    }

    pub(crate) fn name(&self) -> &str {
        &self.0
    }

    pub(crate) fn comes_from(&self, distribution: &str) -> bool {
        let (module, distribution) = (normalize(&self.0), normalize(distribution));
        let module = without_api_version(&module);
        let is_listed = |(name, sources): &(&str, &[&str])| {
            *name == module && sources.contains(&&*distribution)
        };
        module == distribution
            || distribution.strip_suffix(module).is_some_and(|prefix| PREFIXES.contains(&prefix))
            || distribution.strip_prefix(module).is_some_and(|suffix| SUFFIXES.contains(&suffix))
            || DISTRIBUTIONS.iter().any(is_listed)
    }
}

/// `google.cloud.pubsub_v1` ships in `google-cloud-pubsub`.
fn without_api_version(module: &str) -> &str {
    match module.rsplit_once("-v") {
        Some((name, api)) if name.starts_with("google-") && api.starts_with(char::is_numeric) => {
            name
        }
        _ => module,
    }
}
