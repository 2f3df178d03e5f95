use crate::hazards;

/// The hazards are separated by `; `. Saving the file on Windows must change nothing.
fn check(cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for &(name, text, expected) in cases {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let found = hazards(&[(&format!("db/migrations/{name}"), "", &text)]).join("; ");
            wrong.extend((found != expected).then_some((text, found)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn sql_that_loses_data_or_a_name_is_destructive() {
    check(&[
        (
            "1.sql",
            "EXEC sp_rename N'dbo.users.[tier]', N'plan', N'COLUMN';",
            "!1 Renames the column users.tier",
        ),
        (
            "1.sql",
            "EXEC sp_rename 'users', 'people';\nEXEC sp_rename 'users.a', 'b', 'INDEX';",
            "!1 Renames the table users",
        ),
        (
            "1.sql",
            "CREATE TABLE archive.users (id int);\nDROP TABLE live.users;\nDROP TABLE archive.users;",
            "!2 Drops the table users",
        ),
        (
            "1.sql",
            "-- Tidy up\nALTER TABLE users DROP COLUMN tier;",
            "!2 Drops the column users.tier",
        ),
        (
            "1.sql",
            "alter table if exists \"public\".\"users\"\n  add plan numeric(4, 2),\n  drop tier,\n  drop column if exists `key`;",
            "!3 Drops the column users.tier; !4 Drops the column users.key",
        ),
        (
            "1.sql",
            "DROP TABLE IF EXISTS a, b CASCADE;",
            "!1 Drops the table a; !1 Drops the table b",
        ),
        (
            "1.sql",
            "ALTER TABLE users RENAME COLUMN tier TO plan;",
            "!1 Renames the column users.tier",
        ),
        ("1.sql", "ALTER TABLE users RENAME TO people;", "!1 Renames the table users"),
        ("1.sql", "ALTER TABLE users CHANGE tier plan text;", "!1 Renames the column users.tier"),
        (
            "1.sql",
            "TRUNCATE carts;\nDELETE FROM users;",
            "!1 Deletes every row of the table carts; !2 Deletes every row of the table users",
        ),
        ("1.sql", "ALTER TABLE a DROP b;\nALTER TABLE a ADD b text;", "!1 Drops the column a.b"),
        ("1.sql", "DROP TABLE a;\nCREATE TABLE a (b int);", "!1 Drops the table a"),
        ("1.sql", "-- changegraph: allow\nDROP TABLE a;", "2 Drops the table a"),
    ]);
}

#[test]
fn sql_that_holds_a_lock_is_a_hazard_and_not_destructive() {
    check(&[
        ("1.sql", "CREATE UNIQUE INDEX i ON users(tier);", "1 Builds an index on the table users"),
        (
            "1.sql",
            "ALTER TABLE a ALTER COLUMN b TYPE bigint;",
            "1 Changes the type of the column a.b",
        ),
        ("1.sql", "ALTER TABLE a MODIFY b bigint;", "1 Changes the type of the column a.b"),
        ("1.sql", "ALTER TABLE a ALTER b SET NOT NULL;", "1 Makes the column a.b NOT NULL"),
        ("1.sql", "ALTER TABLE a ADD COLUMN b int NOT NULL;", "1 Makes the column a.b NOT NULL"),
        (
            "1.sql",
            "ALTER TABLE a ADD b uuid DEFAULT gen_random_uuid();",
            "1 Rewrites every row for the column a.b",
        ),
        (
            "1.sql",
            "ALTER TABLE a ADD CONSTRAINT c FOREIGN KEY (b) REFERENCES d;",
            "1 Adds a constraint to the table a",
        ),
        ("1.sql", "LOCK TABLE a;", "1 Locks the table a"),
    ]);
}

#[test]
fn ordinary_sql_is_no_hazard() {
    let harmless = [
        "ALTER TABLE a ADD COLUMN b int NOT NULL DEFAULT 0, ADD c text;",
        "CREATE INDEX CONCURRENTLY i ON a (b);\nDROP INDEX j;\nDROP VIEW v;",
        "CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE);\nCREATE INDEX i ON a (b);",
        "ALTER TABLE a DROP CONSTRAINT c, ALTER b DROP NOT NULL, ALTER type DROP DEFAULT;",
        "ALTER TABLE a ADD CONSTRAINT c CHECK (b > 0) NOT VALID;",
        "/* DROP TABLE a;\nDROP TABLE b; */ -- DROP TABLE c;\nINSERT INTO d VALUES ('DROP TABLE e');",
        "DROP TABLE IF EXISTS a;\nCREATE TABLE a (b int);",
        "DELETE FROM a\nWHERE b IS NULL;",
        "-- +goose Up\nALTER TABLE a ADD b text;\n-- +goose Down\nALTER TABLE a DROP b;",
        "CREATE TABLE new_a (b int);\nINSERT INTO new_a SELECT b FROM a;\nDROP TABLE a;\nALTER TABLE new_a RENAME TO a;",
        "ALTER TABLE a RENAME TO old_a;\nCREATE TABLE a (b int);\nDROP TABLE old_a;",
        "ALTER TABLE a ADD c int;\nUPDATE a SET c = b;\nALTER TABLE a DROP b;\nALTER TABLE a RENAME c TO b;",
        "CREATE FUNCTION f() RETURNS void AS $$\nTRUNCATE a;\n$$ LANGUAGE sql;",
    ];
    check(&harmless.map(|text| ("1.sql", text, "")));
    check(
        &["1.down.sql", "1/down.sql", "U1__a.sql", "README.md"].map(|it| (it, "DROP TABLE a;", "")),
    );
}

#[test]
fn each_tool_is_read_on_its_way_forward() {
    let (first, second) = ("!1 Drops the column users.tier", "!2 Drops the column users.tier");
    check(&[
        ("1.rb", "def change\n  remove_column :users, :tier, :string, null: false\nend", second),
        ("1.rb", "change_table :users do |t|\n  t.remove :tier\nend", second),
        (
            "1.rb",
            "def down\n  drop_table :a\nend\ndef up\n  drop_table :b\nend",
            "!5 Drops the table b",
        ),
        ("1.rb", "reversible do |dir|\n  dir.down { drop_table :a }\nend", ""),
        ("1.rb", "execute <<~SQL\n  ALTER TABLE users DROP tier\nSQL", second),
        (
            "1.rb",
            "add_index :a, :b\nadd_index :c, :d,\n  algorithm: :concurrently",
            "1 Builds an index on the table a",
        ),
        ("1.py", "migrations.RemoveField(\n    model_name='users',\n    name='tier',\n),", first),
        ("1.py", "replaces = [('a', '1')]\nmigrations.DeleteModel(name='Cart')", ""),
        ("1.py", "migrations.DeleteModel(name=\"Cart\"),", "!1 Drops the table Cart"),
        (
            "1.py",
            "migrations.CreateModel(name='Cart', fields=[('id', F())]),\nmigrations.AddIndex(model_name='cart', index=I())",
            "",
        ),
        (
            "1.py",
            "SeparateDatabaseAndState(state_operations=[\n  migrations.RemoveField('a', 'b'),\n])",
            "",
        ),
        ("1.py", "migrations.RunSQL(\n  'CREATE VIEW a AS SELECT 1, 2',\n  'DROP TABLE b',\n)", ""),
        (
            "1.py",
            "def upgrade():\n    op.drop_column('users', 'tier')\n\ndef downgrade() -> None:\n    op.drop_table('a')",
            second,
        ),
        (
            "1.py",
            "with op.batch_alter_table('users') as batch_op:\n    batch_op.drop_column('tier')",
            second,
        ),
        (
            "1.php",
            "Schema::table('users', function ($table) {\n  $table->dropColumn(['tier']);\n});",
            second,
        ),
        ("1.php", "  public function down(): void\n  {\n    Schema::dropIfExists('a');\n  }", ""),
        (
            "1.js",
            "exports.up = (knex) => knex.schema.alterTable('users', (t) =>\n  t.dropColumn('tier'));\nexports.down = (knex) =>\n  knex.schema.dropTable('a');",
            second,
        ),
        (
            "1.js",
            "  async up(queryInterface) {\n    await queryInterface.removeColumn(\"users\", \"tier\");\n  },",
            second,
        ),
        ("1.ts", "await queryRunner.query(`ALTER TABLE \"users\" DROP COLUMN \"tier\"`);", first),
        (
            "1.cs",
            "migrationBuilder.DropColumn(\n    name: \"tier\",\n    table: \"users\");",
            first,
        ),
        ("1.exs", "alter table(:users) do\n  remove :tier, :string\nend", second),
        (
            "1.xml",
            "<dropColumn tableName=\"users\" columnName=\"tier\"/>\n<rollback><dropTable tableName=\"a\"/></rollback>",
            first,
        ),
        ("1.yaml", "- dropColumn:\n    tableName: users\n    columnName: tier", first),
    ]);
}

#[test]
fn what_has_already_run_is_no_hazard() {
    let restored = [("db/migrate/1.rb", "", "drop_table :a"), ("db/old/1.rb", "drop_table :a", "")];
    assert_eq!(hazards(&restored), [""; 0]);
    let (old, new) = ("DROP TABLE a;", "-- Why\nDROP TABLE a;\nDROP TABLE b;");
    assert_eq!(hazards(&[("migrations/1.sql", old, new)]), ["!3 Drops the table b"]);
    assert_eq!(
        hazards(&[("db/migrations/1.sql", "", old), ("migrations/1.sql", old, "")]),
        [""; 0]
    );
}

#[test]
fn sql_outside_a_folder_of_migrations_counts_unless_it_is_for_development() {
    let count = |path| hazards(&[(path, "", "DROP TABLE a;")]).len();
    assert_eq!(["db/2_tidy.sql", "db/seeds/all.sql", "tests/setup.sql"].map(count), [1, 0, 0]);
}

#[test]
fn a_table_that_is_made_again_keeps_its_data_only_if_that_was_copied() {
    let prisma = "/*\n- You are about to drop the column `tier` on the `User` table.\n*/\n-- RedefineTables\n\
        CREATE TABLE new_User (id int);\nDROP TABLE User;\nALTER TABLE new_User RENAME TO User;";
    check(&[
        ("1.sql", prisma, "!2 Drops the column User.tier"),
        (
            "1.sql",
            "CREATE TABLE b (c int);\nDROP TABLE a;\nCREATE TABLE a (c int);",
            "!2 Drops the table a",
        ),
        ("1.sql", "CREATE TABLE b AS SELECT * FROM a;\nDROP TABLE a;\nCREATE TABLE a (c int);", ""),
    ]);
    let (made, remade) =
        ("CREATE TABLE a (b int);", "DROP TABLE IF EXISTS a;\nCREATE TABLE a (c int);");
    let files = [("migrations/1.sql", made, made), ("migrations/2.sql", "", remade)];
    assert_eq!(hazards(&files), ["!1 Drops the table a"]);
}

#[test]
fn prose_privileges_and_other_sql_are_no_hazard() {
    check(&[
        ("1.py", "def f():\n    \"\"\"Truncate overly long titles.\"\"\"", ""),
        ("1.py", "BooleanField(verbose_name=\"Delete from server\")", ""),
        ("1.sql", "GRANT SELECT,\n  TRUNCATE ON orders TO app;", ""),
    ]);
    assert_eq!(hazards(&[("sql/tidy.sql", "", "DROP TABLE IF EXISTS a;")]).len(), 1);
    assert_eq!(hazards(&[("sql/V1.2__tidy.sql", "", "TRUNCATE a;")]).len(), 1);
    for text in ["DELETE FROM sessions;", "TRUNCATE daily;", "DROP DATABASE IF EXISTS shop;"] {
        assert_eq!(hazards(&[("etl/load.sql", "", text)]), [""; 0], "{text}");
    }
}

#[test]
fn a_migrations_description_does_not_hide_it_and_its_version_orders_it() {
    check(&[
        ("1_drop_ab_test.rb", "drop_table :ab_test", "!1 Drops the table ab_test"),
        ("V3__drop_can_undo.sql", "ALTER TABLE a DROP can_undo;", "!1 Drops the column a.can_undo"),
    ]);
    assert_eq!(hazards(&[("sql/V3__drop_queries.sql", "", "DROP TABLE queries;")]).len(), 1);
    let files = [
        ("sql/V10__b.sql", "", "ALTER TABLE a DROP b;"),
        ("sql/V9__a.sql", "", "CREATE TABLE a (b int);"),
    ];
    assert_eq!(hazards(&files), [""; 0]);
}

#[test]
fn the_way_back_is_found_under_any_of_its_names() {
    let (there, back) = ("ALTER TABLE a RENAME b TO c;", "ALTER TABLE a RENAME c TO b;");
    let renames = "!2 Renames the column a.b";
    check(&[
        (
            "1.go",
            &format!(
                "func upX() {{\n\tExec(\"{there}\")\n}}\nfunc downX() {{\n\tExec(\"{back}\")\n}}"
            ),
            renames,
        ),
        ("1.sql", &format!("\n{there}\n---- create above / drop below ----\n{back}"), renames),
        (
            "1.sql",
            &format!("-- migrate:down\n{back}\n-- migrate:up\n{there}"),
            "!4 Renames the column a.b",
        ),
        (
            "1.py",
            "\ndef unseed(a, b):\n    b.execute('DELETE FROM plans')\nRunPython(seed, unseed)",
            "",
        ),
        ("1.py", "\nBACK = 'DROP TABLE a'\nRunSQL(FORWARD, reverse_sql=BACK)", ""),
        (
            "1.sql",
            "INSERT INTO t VALUES ('it\\'s');\nDROP TABLE a;\nSELECT 'b';",
            "!2 Drops the table a",
        ),
    ]);
}

#[test]
fn the_tools_shorthands_drop_and_lock_too() {
    let laravel = |call| format!("Schema::table('a', function ($table) {{ $table->{call}; }});");
    check(&[
        ("1.php", &laravel("dropSoftDeletes()"), "!1 Drops the column a.deleted_at"),
        ("1.php", &laravel("index('b')"), "1 Builds an index on the table a"),
        ("1.php", &laravel("string('b')->change()"), "1 Changes the type of a column of a"),
        ("1.php", "Schema::create('a', function ($table) { $table->string('b')->unique(); });", ""),
        ("1.rb", "remove_timestamps :a", "!1 Drops the column a.created_at"),
        (
            "1.rb",
            "User.delete_all\nUser.where(a: 1).delete_all\n",
            "!1 Deletes every row of the table User",
        ),
        ("1.rb", "add_reference :a, :b", "1 Builds an index on the table a"),
        ("1.py", "AlterModelTable(name='a', table='b')", "!1 Renames the table a"),
        ("1.py", "op.create_foreign_key('f', 'a', 'b')", "1 Adds a constraint to the table a"),
        (
            "1.py",
            "op.add_column('a', Column('b', nullable=False))",
            "1 Makes the column a.b NOT NULL",
        ),
        ("1.js", "knex('a').truncate();", "!1 Deletes every row of a table"),
        ("1.sql", "REINDEX TABLE a;", "1 Builds an index on the table a"),
    ]);
}

#[test]
fn a_drop_is_found_behind_a_condition_a_quote_or_a_tools_own_word() {
    check(&[
        (
            "1.sql",
            "IF OBJECT_ID('dbo.carts') IS NOT NULL DROP TABLE dbo.carts;",
            "!1 Drops the table carts",
        ),
        (
            "1.sql",
            "SET @q = 'ALTER TABLE carts DROP note';\nPREPARE s FROM @q; EXECUTE s;",
            "!1 Drops the column carts.note",
        ),
        (
            "1.sql",
            "UPDATE a SET b = \"isn't\", c = $$don't$$;\nDROP TABLE carts; SELECT 'x';",
            "!2 Drops the table carts",
        ),
        (
            "1.sql",
            "CREATE PROCEDURE tidy() BEGIN\nDROP TABLE carts;\nEND;\nCALL tidy();",
            "!2 Drops the table carts",
        ),
        (
            "1.sql",
            "CREATE PROC p AS SELECT 1\nGO\nIF 1=1 BEGIN DROP TABLE carts END",
            "!3 Drops the table carts",
        ),
        (
            "1.py",
            "def backwards(a):\n    a.strip('\"')\nDeleteModel(name='Cart')",
            "!3 Drops the table Cart",
        ),
        ("1.exs", "drop_if_exists table(:carts)", "!1 Drops the table carts"),
        ("1.exs", "rename table(:carts), :note, to: :memo", "!1 Renames the column carts.note"),
        ("1.php", "Schema::connection('eu')->dropIfExists('carts');", "!1 Drops the table carts"),
        (
            "1.rb",
            "def change\n  revert do\n    create_table :carts\n  end\nend",
            "!3 Drops the table carts",
        ),
        ("1.py", "Cart.objects.all().delete()", "!1 Deletes every row of the table Cart"),
        (
            "1.js",
            "await knex('carts').del();\nawait knex('a').del().where({ b });",
            "!1 Deletes every row of the table carts",
        ),
        (
            "1.json",
            r#"{"databaseChangeLog": [{"dropTable": {"tableName": "carts"}}]}"#,
            "!1 Drops the table carts",
        ),
    ]);
}

#[test]
fn what_does_not_run_or_keeps_the_data_is_no_hazard() {
    check(&[
        ("1.sql", "CREATE PROCEDURE tidy() BEGIN\nTRUNCATE carts;\nEND;", ""),
        ("1.sql", "CREATE TABLE app.scratch (a int);\nDROP TABLE scratch;", ""),
        ("1.sql", "IF OBJECT_ID('a') IS NOT NULL DROP TABLE a;\nCREATE TABLE a (b int);", ""),
        (
            "1.py",
            "\ndef clear(a, b):\n    A.objects.all().delete()\nRunPython(RunPython.noop, clear)",
            "",
        ),
        ("1.sql", "SELECT id INTO #seen FROM carts;\nDROP TABLE #seen;", ""),
        ("1.sql", "-- migrate:down transaction:false\nDROP TABLE carts;", ""),
        ("1.py", "def downgrade():\n# Gone again.\n    op.drop_table('carts')", ""),
        (
            "1.cs",
            "  void Down(M m) {\n    m.Sql(@\"\nSELECT 1\n\");\n    m.DropTable(\"carts\");\n  }",
            "",
        ),
        ("1.rb", "add_column :carts, :cut, :integer, comment: 'truncate notes here'", ""),
        (
            "1.py",
            "AlterField(model_name='a', name='b', field=F(db_column='b')),\nRenameField(model_name='a', old_name='b', new_name='c'),",
            "",
        ),
    ]);
    let proxy = "CreateModel(name='Staff', options={'proxy': True})";
    let files = [
        ("a/migrations/1.py", proxy, proxy),
        ("a/migrations/2.py", "", "DeleteModel(name='Staff')"),
    ];
    assert_eq!(hazards(&files), [""; 0]);
}

#[test]
fn migrations_are_found_in_each_tools_usual_folder() {
    for path in [
        "config/liquibase/changelog/1.xml",
        "Shop.Migrations/1.cs",
        "db/audit_migrate/1.rb",
        "migration/1.ts",
        "db/versions/fe12ab_end_ab_test.py",
    ] {
        assert_eq!(
            hazards(&[(path, "", "dropTable('carts')")]),
            ["!1 Drops the table carts"],
            "{path}"
        );
    }
}

#[test]
fn an_earlier_comment_does_not_allow_a_later_drop() {
    let before = "-- changegraph: allow\nDROP TABLE a;\n";
    let after = format!("{before}DROP TABLE b;");
    assert_eq!(hazards(&[("migrations/all.sql", before, &after)]), ["!3 Drops the table b"]);
}
