use crate::hazards;

#[test]
fn each_manifest_gives_a_major_bump_and_no_lesser_one() {
    for (path, text, expected) in [
        (
            "package.json",
            "{\n  \"name\": \"a\",\n  \"dependencies\": {\n    \"jwt\": \"^V\"\n  },\n  \"devDependencies\": {\n    \"tsc\": \"V\"\n  }\n}",
            "4 Moves jwt from ^8.5.1 to ^9.0.0",
        ),
        (
            "package.json",
            r#"{"name": "a", "version": "V", "dependencies": {"jwt": "V"}}"#,
            "1 Moves jwt from 8.5.1 to 9.0.0",
        ),
        (
            "Cargo.toml",
            "[dependencies]\njwt = { version = \"V\" }",
            "2 Moves jwt from 8.5.1 to 9.0.0",
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = [\n  \"jwt[crypto]>=V\",\n]",
            "3 Moves jwt from >=8.5.1 to >=9.0.0",
        ),
        (
            "docker-compose.prod.yml",
            "services:\n  a:\n    image: jwt:V",
            "3 Moves jwt from 8.5.1 to 9.0.0",
        ),
        ("Dockerfile", "FROM jwt:V", "1 Moves jwt from 8.5.1 to 9.0.0"),
        (
            "Gemfile",
            "group :test do\n  gem 'a', 'V'\nend\ngroup :web do\n  gem 'jwt', 'V'\nend",
            "5 Moves jwt from 8.5.1 to 9.0.0",
        ),
        ("requirements.txt", "six\njwt==V", "2 Moves jwt from 8.5.1 to 9.0.0"),
        ("Gemfile", "gem \"jwt\", \"~> V\"", "1 Moves jwt from ~> 8.5.1 to ~> 9.0.0"),
        (
            "pom.xml",
            "<dependency><artifactId>jwt</artifactId>\n<version>V</version>",
            "2 Moves jwt from 8.5.1 to 9.0.0",
        ),
        ("pom.xml", "<jwt.version>V</jwt.version>", "1 Moves jwt from 8.5.1 to 9.0.0"),
        ("build.gradle", "id 'io.jwt' version 'V'", "1 Moves io.jwt from 8.5.1 to 9.0.0"),
        ("build.gradle", "implementation 'io:jwt:V'", "1 Moves io:jwt from 8.5.1 to 9.0.0"),
        (
            "Api.csproj",
            "<PackageReference Include=\"Jwt\" Version=\"V\" />",
            "1 Moves Jwt from 8.5.1 to 9.0.0",
        ),
        ("Dockerfile", "FROM node:V AS build", "1 Moves node from 8.5.1 to 9.0.0"),
    ] {
        let [old, minor, major] = ["8.5.1", "8.10.0", "9.0.0"]
            .map(|it| text.replace("Version", "\0").replace('V', it).replace('\0', "Version"));
        assert_eq!(hazards(&[(path, &old, &major)]), [expected]);
        assert_eq!(hazards(&[(path, &old, &minor)]), [""; 0]);
    }
}

#[test]
fn a_go_module_keeps_its_name_across_major_versions() {
    let [old, new] =
        ["v4 v4.5.0", "v5 v5.0.1"].map(|it| format!("module a\nrequire (\n\tx.io/jwt/{it}\n)\n"));
    assert_eq!(hazards(&[("go.mod", &old, &new)]), ["3 Moves x.io/jwt from v4.5.0 to v5.0.1"]);
}

#[test]
fn a_lockfile_gives_direct_dependencies_once() {
    let [old, new] =
        [7, 8].map(|it| format!("GEM\n  specs:\n    rack ({it}.0.0)\n    rails ({it}.1.0)\n"));
    let lock = ("Gemfile.lock", &*old, &*new);
    assert_eq!(
        hazards(&[("Gemfile", "gem 'rails'", "gem 'rails'"), lock]),
        ["4 Moves rails from 7.1.0 to 8.1.0"]
    );
    assert_eq!(
        hazards(&[("Gemfile", "gem 'rails', '7.1'", "gem 'rails', '8.1'"), lock]),
        ["1 Moves rails from 7.1 to 8.1"]
    );
}

#[test]
fn a_new_year_is_no_major_version() {
    assert_eq!(hazards(&[("requirements.txt", "pytz==2024.1", "pytz==2025.1")]), [""; 0]);
}
