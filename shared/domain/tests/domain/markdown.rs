use std::sync::LazyLock;

use comrak::{Arena, Options, nodes::NodeValue, parse_document};
use proptest::prelude::*;
use regex::Regex;
use shadow_domain::{
    markdown::{block, code, fenced, inert, inert_line},
    text::envelope,
};

#[rustfmt::skip]
const PARTS: [&str; 48] = [
    "@", "@team", "#", "#12", "GH-7", "a/b#3", "http://", "https://x.test", "www.", "x.test", "me@x.test", "![a](b)",
    "[a]", "(b)", "[a]: b", "[^1]", "<img src=x>", "</details>", "<!--", "-->", "&#64;", "&commat;", "`", "``", "```",
    "```suggestion\n", "~~~", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", "|", "- ", "1. ", "> ", "*", "_", "$", "/close",
    "a", "1", ".", "\u{1b}", "\u{a0}", "\u{202e}",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PARTS[..]), 0..14).prop_map(|parts| parts.concat())
}

fn nodes(markdown: &str) -> Vec<NodeValue> {
    let mut options = Options::default();
    let gfm = &mut options.extension;
    (gfm.autolink, gfm.table, gfm.strikethrough, gfm.tasklist, gfm.footnotes) = (true, true, true, true, true);
    let arena = Arena::new();
    parse_document(&arena, markdown, &options).descendants().map(|node| node.data.borrow().value.clone()).collect()
}

fn is_live(node: &NodeValue) -> bool {
    /// What GitHub links in text that it has already parsed.
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)@\w|#\d|gh-\d").unwrap());
    match node {
        NodeValue::Text(text) => REFERENCE.is_match(text),
        NodeValue::CodeBlock(block) => block.info == "suggestion",
        NodeValue::Link(_) | NodeValue::Image(_) | NodeValue::HtmlBlock(_) | NodeValue::HtmlInline(_) => true,
        other => matches!(other, NodeValue::FootnoteReference(_)),
    }
}

proptest! {
    #![proptest_config(crate::seeded(2_000))]

    #[test]
    fn nothing_live_survives_and_nothing_swallows_what_follows(text in hostile()) {
        for safe in [inert(&text), inert_line(&text), code(&text), block(&text)] {
            let nodes = nodes(&format!("{safe}\n\n# end"));
            prop_assert!(!nodes.iter().any(is_live), "{safe:?}");
            prop_assert!(matches!(nodes[nodes.len() - 2], NodeValue::Heading(_)), "{safe:?}");
            prop_assert!(!safe.contains("<!--") && !safe.contains(['\u{1b}', '\u{202e}']), "{safe:?}");
        }
        prop_assert!(!inert_line(&text).contains(['|', '\n']) && !inert_line(&text).starts_with("/close"));
    }

    #[test]
    fn a_suggestion_is_exact(text in hostile()) {
        let text = format!("{}.", text.replace('\r', ""));
        let nodes = nodes(&fenced("suggestion", &text));
        prop_assert!(matches!(&nodes[1..], [NodeValue::CodeBlock(block)] if block.literal == text + "\n"));
    }
}

#[test]
fn the_parser_would_notice_each_live_form() {
    for text in ["@team", "#12", "www.x.test", "![a](b)", "<b>", "```suggestion\nx\n```"] {
        assert!(nodes(text).iter().any(is_live), "{text}");
    }
}

#[test]
fn ordinary_prose_keeps_its_look() {
    let text = "Calling `f(a_b)` twice fails:\n\n- first\n- second";
    assert_eq!(inert(text), text);
    assert_eq!(inert("See:\n```py\nif a < b:\n    go()\n```"), "See:\n\n```py\nif a < b:\n    go()\n```");
}

#[test]
fn an_envelope_cannot_be_closed_from_inside() {
    let outer = envelope("code", &envelope("code", "text"));
    assert_eq!(outer.matches(outer.lines().last().unwrap()).count(), 1);
}
