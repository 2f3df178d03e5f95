use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::testing::Edit::{Remove, Replace, Write};
use crate::testing::{broken, changes, processes, report, users};

const FORMAT: (&str, &str) =
    ("src/fmt.ts", "export function pad(n: number) { return 1; }\nexport const other = 2;");
const VUE: &str = r#"<script setup lang="ts">
import { pad } from '../fmt'
</script>

<template>
  <!-- {{ gone() }} -->
  <p v-for="row in rows" :title="row.a > 1 ? 'b' : ''">{{ pad(row) }}</p>
</template>
<style>p { color: red }</style>
"#;
const SVELTE: &str = r#"<script lang="ts">
import { pad } from '../fmt'
</script>

{#each rows as row, i (row.id)}
  <!-- {gone()} -->
  <p title="a {row.a > 1 ? "}" : ''}">it's {pad(row)}</p>
{:else}none{/each}
<style>p { color: red }</style>
"#;
const ASTRO: &str = r#"---
import { pad } from '../fmt'
---

{rows.map((row) =>
  // {gone()}
  <p title="a">it's {pad(row)}</p>)}
<hr>
<style>p { color: red }</style>
"#;
const CARDS: [(&str, &str); 3] =
    [("src/ui/Card.vue", VUE), ("src/ui/Card.svelte", SVELTE), ("src/ui/Card.astro", ASTRO)];

#[test]
fn deleting_a_function_breaks_the_import_and_the_template() {
    for card @ (path, _) in CARDS {
        let report = report(&[FORMAT, card], &[Write(FORMAT.0, "export const other = 2;")]);
        assert_eq!(broken(&report), [2, 7].map(|line| format!("{path}:{line} pad")));
        assert_eq!(
            (report.summary.risk_level.as_str(), report.summary.lower_bound),
            ("high", false)
        );
    }
}

#[test]
fn markup_modifies_a_component_and_styles_comments_and_layout_do_not() {
    for card @ (path, _) in CARDS {
        let edited = |old, new| report(&[FORMAT, card], &[Replace(path, old, new)]);
        for (old, new) in [("<p ", "<p hidden "), ("pad(row)", "pad(row) + 1")] {
            let report = edited(old, new);
            assert_eq!(
                (changes(&report), report.summary.lower_bound),
                (vec!["Modified Card".to_owned()], false)
            );
        }
        for (old, new) in [("red", "blue"), ("gone", "lost"), ("<p ", "<p\n    ")] {
            assert_eq!(changes(&edited(old, new)), [""; 0], "{path}: {new}");
        }
    }
}

#[test]
fn a_page_is_affected_through_its_components_and_broken_without_them() {
    let pages = [
        (
            "src/pages/cart/[id].vue",
            "<template><my-card /></template>\n<script setup>\nimport MyCard from '@/ui/Card.vue'\n</script>",
        ),
        (
            "src/routes/(shop)/cart/[id]/+page.svelte",
            "<Card />\n<script>\nimport Card from '../../../../ui/Card.svelte'\n</script>",
        ),
        (
            "src/pages/cart/[id].astro",
            "---\n\nimport Card from '../../ui/Card.astro'\n---\n<Card />",
        ),
    ];
    for (page, card) in pages.into_iter().zip(CARDS) {
        let files = [FORMAT, card, page];
        let edited = report(&files, &[Replace(FORMAT.0, "return 1", "return 2")]);
        assert_eq!(processes(&edited), ["Page /cart/[id]"], "{}", page.0);
        assert_eq!(edited.affected_processes[0].changed_steps[0].step, 3);

        let deleted = report(&files, &[Remove(card.0)]);
        assert_eq!(changes(&deleted), ["Deleted Card"]);
        assert!(broken(&deleted).contains(&format!("{}:3 Card", page.0)), "{:?}", broken(&deleted));
    }
}

#[test]
fn vue_router_names_its_pages() {
    let router = "import Card from './ui/Card.vue';
export default createRouter({ routes: [{ path: '/shop', children: [
  { path: 'cart', component: Card }, { path: '/lazy', component: () => import('./Lazy.vue') }] }] });";
    let lazy = "<script>\nimport { pad } from './fmt'\nexport default { methods: { show() { return pad(1) } } }\n</script>\n<template>{{ show() }}</template>";
    let files = [FORMAT, CARDS[0], ("src/router.ts", router), ("src/Lazy.vue", lazy)];
    let report = report(&files, &[Replace(FORMAT.0, "return 1", "return 2")]);
    assert_eq!(processes(&report), ["Page /lazy (Lazy)", "Page /shop/cart (Card)"]);
}

#[test]
fn a_template_is_broken_by_losing_a_member_of_its_options() {
    for (open, close) in [("", ""), ("defineComponent(", ")")] {
        let text = format!(
            "<script>\nexport default {open}{{ props: [], methods: {{ go() {{}}, b() {{}} }}, computed: {{ m() {{}}, n() {{}} }} }}{close}\n</script>\n<template><a @click=\"go\">{{{{ n + cart.b }}}}</a></template>"
        );
        let after = |edits: &[_]| broken(&report(&[("src/C.vue", &text)], edits));
        let [without_go, without_n, without_b] =
            ["go() {},", "n() {}", "b() {}"].map(|member| Replace("src/C.vue", member, ""));
        assert_eq!(after(&[without_go]), ["src/C.vue:4 methods.go"]);
        assert_eq!(after(&[without_n]), ["src/C.vue:4 computed.n"]);
        assert_eq!(after(&[without_b]), [""; 0]);
        for other_source in
            ["props: ['go']", "props: shared", "mixins: [Going]", "setup() { return use() }"]
        {
            let edits = [
                Replace("src/C.vue", "go() {},", ""),
                Replace("src/C.vue", "props: []", other_source),
            ];
            assert_eq!(after(&edits), [""; 0]);
        }
    }
}

#[test]
fn nuxt_needs_no_imports() {
    let files = [
        ("nuxt.config.ts", "export default {}"),
        ("app/utils/pad.ts", "export function pad() { return 1; }"),
        ("app/components/base/button.vue", "<template>{{ pad() }}</template>"),
        ("app/pages/cart.vue", "<template>\n<base-button @click=\"a = 1; b()\" />\n</template>"),
    ];
    let edited = report(&files, &[Replace(files[1].0, "return 1", "return 2")]);
    assert_eq!(processes(&edited), ["Page /cart"]);
    assert_eq!(
        broken(&report(&files, &[Write(files[1].0, "")])),
        ["app/components/base/button.vue:1 pad"]
    );
    assert!(
        broken(&report(&files, &[Remove(files[2].0)]))
            .contains(&"app/pages/cart.vue:2 button".to_owned())
    );
}

#[test]
fn svelte_stores_actions_and_reactive_statements_are_uses() {
    let library = ("lib.js", "export const cart = store(), tip = () => {}, sum = () => {};");
    let view = "<script>\nimport { cart, tip, sum } from './lib.js'\n$: total = sum()\n</script>\n<p use:tip>{$cart.size} {total}</p>";
    let files = [library, ("View.svelte", view)];
    assert_eq!(
        ["cart", "tip", "sum"].map(|it| users(&files, "lib.js", it)),
        [["View"], ["View"], ["total"]]
    );
}

#[test]
fn a_name_that_the_template_or_the_props_declare_is_not_broken() {
    for (path, text, new) in [
        (
            "A.vue",
            "<script setup>\nconst row = 1\n</script><template><p v-for='row in 3'>{{ row }}</p></template>",
            "",
        ),
        (
            "A.vue",
            "<script setup>\nconst row = 1\n</script><template>{{ row }}</template>",
            "defineProps<{ row?: number }>()",
        ),
        ("A.svelte", "<script>\nconst row = 1\n</script>{#await a then row}{row}{/await}", ""),
    ] {
        assert_eq!(
            broken(&report(&[(path, text)], &[Replace(path, "const row = 1", new)])),
            [""; 0]
        );
    }
    let text = "<script setup>\nconst row = 1\n</script><template>{{ row }}</template>";
    assert_eq!(
        broken(&report(&[("A.vue", text)], &[Replace("A.vue", "const row = 1", "")])),
        ["A.vue:3 row"]
    );
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_lowered_with_no_line_added(
        source in r#"(<|>|/|\{|\}|"|'|\\|=| |\n|é|\$|:|#|@|---|<script>|</script>|<É|<Aé-b |<template lang=pug>|#each|@const|v-for=| in | as |use:|Props|<!--){0,24}"#
    ) {
        for lower in [super::from_vue, super::from_svelte, super::from_astro] {
            prop_assert!(lower(&source).matches('\n').count() <= source.matches('\n').count());
        }
    }
}
