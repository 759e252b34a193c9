//! Small readers for syntax trees.

use std::ops::Range;

pub use shadow_code::{field, line_of as line, text_of as text};
use tree_sitter::Node;

/// Empty where there is no such field.
pub fn field_text<'a>(node: Node, name: &'static str, source: &'a str) -> &'a str {
    field(node, name).map_or("", |child| text(child, source))
}

/// The named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub fn has_token(node: Node, kind: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == kind)
}

pub fn descendants(node: Node) -> impl Iterator<Item = Node> {
    shadow_code::descendants(node).map(|(node, _)| node)
}

/// Whether `name` stands in the text as a whole identifier.
pub fn mentions(text: &[u8], name: &str) -> bool {
    memchr::memmem::find_iter(text, name).any(|at| stands_alone(text, at..at + name.len()))
}

pub fn stands_alone(text: &[u8], bytes: Range<usize>) -> bool {
    let continues = |index: usize| text.get(index).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    !continues(bytes.start.wrapping_sub(1)) && !continues(bytes.end)
}

/// Whether a list of words, parted by white space, holds `word`.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|one| one == word)
}
