//! Parsing, within limits of size and time.

use std::{
    ops::ControlFlow,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::Language;

/// A larger file has no symbols.
pub const MAX_PARSE_BYTES: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(3);

/// `None` past the limit of size or time. A tree may hold error nodes.
pub fn parse(language: &Language, text: &str) -> Option<Tree> {
    if text.len() > MAX_PARSE_BYTES {
        return None;
    }
    let (grammar, text, deadline) = (language.grammar, text.as_bytes().to_vec(), Instant::now() + TIME_LIMIT);
    let work = move || {
        let mut parser = Parser::new();
        parser.set_language(&grammar()).ok()?;
        let mut in_time =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
    };
    // A grammar's own scanner can loop without ever reaching the callback, and only a thread can be left behind.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).is_ok()).ok()?;
    receiver.recv_timeout(TIME_LIMIT).ok()?
}

/// `node` and all below it, in reading order, each with its depth. It does not recurse, so any nesting is safe.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, usize)> {
    let (mut cursor, mut depth, mut done) = (node.walk(), 0, false);
    std::iter::from_fn(move || {
        let current = (!done).then(|| (cursor.node(), depth))?;
        if cursor.goto_first_child() {
            depth += 1;
            return Some(current);
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                done = true;
                break;
            }
            depth -= 1;
        }
        Some(current)
    })
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub(crate) fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub(crate) fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}
