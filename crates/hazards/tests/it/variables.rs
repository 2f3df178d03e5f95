use crate::hazards;

const WITH: &str = "env:\n- name: LOG\n  value: info\n- name: TAX_URL\n  valueFrom:\n    secretKeyRef:\n      name: tax\n      key: url\n";
const WITHOUT: &str = "env:\n- name: LOG\n  value: info\n";
const REQUIRES: &str = "url = os.environ['TAX_URL']";

#[test]
fn a_removed_variable_is_destructive_only_if_code_fails_without_it() {
    let removal = ("deploy/api.yaml", WITH, WITHOUT);
    let (lenient, compose) = ("os.getenv('TAX_URL', '')", "environment:\n  - TAX_URL=http://tax");
    let allowed = format!("# changegraph: allow\n{WITHOUT}");
    let from_secret = format!("{WITHOUT}envFrom:\n- secretRef:\n    name: api");
    let (plain, destructive) =
        ("8 Removes the variable TAX_URL", "!8 Removes the variable TAX_URL");
    for (files, expected) in [
        (&[removal][..], plain),
        (&[removal, ("tax.py", REQUIRES, REQUIRES)], destructive),
        (&[removal, ("tax.py", lenient, lenient)], plain),
        (
            &[removal, ("tax.py", REQUIRES, REQUIRES), ("compose.yml", compose, compose)],
            destructive,
        ),
        (&[removal, ("tax.py", REQUIRES, REQUIRES), ("deploy/all.yaml", WITH, WITH)], plain),
        (&[(removal.0, WITH, &from_secret), ("tax.py", REQUIRES, REQUIRES)], plain),
        (&[(removal.0, WITH, &allowed), ("tax.py", REQUIRES, REQUIRES)], plain),
        (&[removal, ("tax.py", REQUIRES, "url = None")], ""),
        (
            &[
                ("compose.yml", compose, "environment:\n  - TAX_URL"),
                ("tax.py", REQUIRES, REQUIRES),
            ],
            "",
        ),
        (
            &[
                ("Dockerfile", "ENV TAX_URL=a", "ENV A_B=1 \\\n  TAX_URL=a"),
                ("tax.py", REQUIRES, REQUIRES),
            ],
            "",
        ),
        (
            &[("Dockerfile", "ENV A_B=1 TAX_URL=a", "ENV A_B=1"), ("tax.py", REQUIRES, REQUIRES)],
            "!1 Removes the variable TAX_URL",
        ),
        (&[removal, ("compose.yml", "", compose)], ""),
    ] {
        assert_eq!(hazards(files).join("; "), expected, "{files:?}");
    }
}

#[test]
fn a_new_read_with_no_default_is_a_hazard() {
    for (path, text) in [
        ("tax.py", REQUIRES),
        ("tax.rb", "URL = ENV.fetch(\"TAX_URL\")"),
        ("tax.ts", "const url = process.env.TAX_URL!;"),
        ("tax.ts", "if (!process.env.TAX_URL) {\n  throw new Error('no URL');\n}"),
        ("tax.go", "url := os.Getenv(\"TAX_URL\")\nif url == \"\" {\n\tlog.Fatal(\"no URL\")\n}"),
        ("tax.ts", "const url = process.env['TAX_URL']!;"),
        ("tax.ts", "const { TAX_URL } = process.env;\nif (!TAX_URL) throw new Error('no URL');"),
        ("tax.py", "url = os.getenv('TAX_URL')\nif url is None:\n    raise Unset()"),
        ("tax.go", "url, ok := os.LookupEnv(\"TAX_URL\")\nif !ok {\n\tlog.Fatal(\"no URL\")\n}"),
        ("tax.rs", "let url = env::var(\"TAX_URL\").expect(\"set\");"),
        ("Tax.java", "@Value(\"${TAX_URL}\") String url;"),
        ("tax.ts", "import { TAX_URL } from '$env/static/private';"),
        ("compose.yml", "TAX_URL: ${TAX_URL:?}"),
        ("application.properties", "tax.url=${TAX_URL}"),
    ] {
        assert_eq!(
            hazards(&[(path, "", text)]),
            ["1 Reads the variable TAX_URL with no default"],
            "{text}"
        );
    }
    assert_eq!(hazards(&[("tax.py", "os.environ.get('TAX_URL', 'x')", REQUIRES)]).len(), 1);
}

#[test]
fn a_read_with_a_default_or_a_value_is_none() {
    for files in [
        &[("tax.py", "", "os.environ.get('TAX_URL')\nos.environ['TZ_NAME'] = 'UTC'")][..],
        &[("tax.py", "", "if 'TAX_URL' in os.environ:\n    url = os.environ['TAX_URL']")],
        &[("tax.rb", "", "ENV.fetch('TAX_URL', 'x')\nENV.fetch('POOL') { 5 }")],
        &[("tax.ts", "", "const url = process.env.TAX_URL ?? 'x';")],
        &[("tax.ts", "", "const url = process.env.TAX_URL;\n\nif (url) call(url);")],
        &[("Dockerfile", "COPY --from=a b c\nENV TAX_URL x", "ENV TAX_URL=x")],
        &[("values.yaml", "RATES: |\n  eu: 20\n  us: 0", "RATES: |\n  eu: 20")],
        &[("config/codes.yml", "TMC: a\nb: c", "b: c")],
        &[("tests/test_tax.py", "", REQUIRES)],
        &[("tax.py", "", REQUIRES), ("old.py", REQUIRES, REQUIRES)],
        &[("tax.py", "", REQUIRES), ("deploy/api.yaml", WITHOUT, WITH)],
    ] {
        assert_eq!(hazards(files), [""; 0], "{files:?}");
    }
}

#[test]
fn a_field_of_pydantics_settings_is_a_variable() {
    let text = "class Settings(BaseSettings):\n    url: str\n    tries: int = 3\n    model_config = Config(env_prefix='tax_')\n";
    assert_eq!(hazards(&[("tax.py", "", text)]), ["2 Reads the variable TAX_URL with no default"]);
}
