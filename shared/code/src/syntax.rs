//! Parsing, within limits of size and time.

use std::{
    cell::RefCell,
    num::NonZeroU16,
    ops::ControlFlow,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use shadow_domain::change::Edit;
use tree_sitter::{InputEdit, Node, ParseOptions, ParseState, Parser, Point, Tree};

use crate::{Language, Source};

/// A larger file has no symbols.
pub const MAX_PARSE_BYTES: usize = 1 << 20;
const MAX_REUSED_EDITS: usize = 100;
const TIME_LIMIT: Duration = Duration::from_secs(3);

/// `None` past the limit of size or time. A tree may hold error nodes, and Kotlin's may end a byte past the text.
pub fn parse(language: &Language, text: &str) -> Option<Tree> {
    parse_reusing(language, text, None)
}

/// Parses the old version of a changed file from the tree of the new one, which takes a fraction of the time.
/// `None` where that could give another tree than [`parse`] does.
pub(crate) fn parse_old(new: &Source, old: &str, edits: &[Edit]) -> Option<Tree> {
    let mut tree = new.tree.clone().filter(|tree| edits.len() <= MAX_REUSED_EDITS && !tree.root_node().has_error())?;
    let old_starts = line_starts(old);
    let at =
        |starts: &[u32], text: &str, line: u32| starts.get(line as usize - 1).map_or(text.len(), |at| *at as usize);
    let (in_new, in_old) = (|line| at(&new.line_starts, &new.text, line), |line| at(&old_starts, old, line));
    let row = |line: u32| Point::new(line as usize - 1, 0);
    // From the end, so that the positions before each edit still hold.
    let mut ends = (new.text.len(), old.len());
    for edit in edits.iter().rev() {
        // Redaction can tell two versions of an unchanged line apart.
        if new.text.get(in_new(edit.new.end)..ends.0)? != old.get(in_old(edit.old.end)..ends.1)? {
            return None;
        }
        ends = (in_new(edit.new.start), in_old(edit.old.start));
        tree.edit(&InputEdit {
            start_byte: ends.0,
            old_end_byte: in_new(edit.new.end),
            new_end_byte: ends.0 + in_old(edit.old.end) - ends.1,
            start_position: row(edit.new.start),
            old_end_position: row(edit.new.end),
            new_end_position: row(edit.new.start + edit.old.len() as u32),
        });
    }
    let is_aligned = new.text[..ends.0] == old[..ends.1] && new.text.ends_with('\n') && old.ends_with('\n');
    parse_reusing(new.language?, old, Some(is_aligned.then_some(tree)?)).filter(|tree| !tree.root_node().has_error())
}

fn parse_reusing(language: &Language, text: &str, edited: Option<Tree>) -> Option<Tree> {
    if text.len() > MAX_PARSE_BYTES {
        return None;
    }
    let (grammar, mut text, deadline) = (language.grammar, text.as_bytes().to_vec(), Instant::now() + TIME_LIMIT);
    // Kotlin's scanner never returns from an annotation on a last line with no end.
    if language.name == "kotlin" && !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    let work = move || {
        let mut parser = Parser::new();
        parser.set_language(&grammar()).ok()?;
        let mut in_time =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), edited.as_ref(), Some(options))
    };
    // A grammar's own scanner can loop without ever reaching the callback, and only a thread can be left behind.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).is_ok()).ok()?;
    receiver.recv_timeout(TIME_LIMIT).ok()?
}

/// `node` and all below it, in reading order, each with its depth. It does not recurse, so any nesting is safe.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, usize)> {
    descendants_through(node, |_| true)
}

/// As [`descendants`], without what is below a node that `enters` refuses.
pub fn descendants_through(node: Node<'_>, enters: impl Fn(Node) -> bool) -> impl Iterator<Item = (Node<'_>, usize)> {
    let (mut cursor, mut depth, mut done) = (node.walk(), 0, false);
    std::iter::from_fn(move || {
        let current = (!done).then(|| (cursor.node(), depth))?;
        if enters(current.0) && cursor.goto_first_child() {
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

/// The child in a field. Tree-sitter's own lookup compares the name with most of the grammar's, at every call.
pub fn field<'t>(node: Node<'t>, name: &'static str) -> Option<Node<'t>> {
    thread_local!(static IDS: RefCell<Vec<(tree_sitter::Language, &'static str, Option<NonZeroU16>)>> = RefCell::default());
    let id = IDS.with_borrow_mut(|ids| {
        let grammar = node.language();
        let known = ids.iter().find(|known| known.0 == *grammar && known.1 == name).map(|known| known.2);
        known.unwrap_or_else(|| {
            let id = grammar.field_id_for_name(name);
            ids.push((grammar.clone(), name, id));
            id
        })
    });
    node.child_by_field_id(id?.get())
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

pub(crate) fn line_starts(text: &str) -> Vec<u32> {
    let ends = text.match_indices('\n').map(|(at, _)| at + 1);
    [0].into_iter().chain(ends).filter(|at| *at < text.len()).map(|at| at as u32).collect()
}
