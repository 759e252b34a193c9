//! Tells a syntax error from a grammar's own gap. An error in the tree counts only with a second sign that no newer
//! version of the language could explain.

use shadow_code::{Family, Language};
use tree_sitter::{Node, Tree};

use crate::{
    nodes::{children, descendants, line, listed, text},
    syntax::{Fault, Reading},
};

pub fn read(language: &Language, tree: &Tree, source: &str) -> Reading {
    let (root, family) = (tree.root_node(), language.family);
    if !root.has_error() {
        let overlooked = match family {
            Family::Python => indentation(root, source),
            // The grammar takes one `end` too many for a name.
            Family::Ruby => children(root)
                .into_iter()
                .find(|node| text(*node, source) == "end")
                .map(|end| fault(end, "an `end` closes nothing")),
            _ => None,
        };
        return overlooked.map_or(Reading::Parses, Reading::Broken);
    }
    let errors: Vec<Node> = descendants(root).filter(|node| node.is_error() || node.is_missing()).collect();
    // The innermost of the first is nearest to the cause.
    let first = errors.iter().min_by_key(|node| node.end_byte()).map_or(1, |node| line(*node));
    // A preprocessor or a macro can make any text valid, and one misread quote misleads on all that follows.
    let has_plain_tokens = match family {
        Family::Python | Family::JavaScript | Family::Ruby | Family::Go | Family::Rust | Family::Php => true,
        Family::Jvm => language.name == "java",
        Family::C | Family::CSharp => !source.contains("#if") && !source.contains("#define") && !source.contains("$\""),
        Family::Swift => false,
    };
    if !has_plain_tokens || family == Family::JavaScript && source.contains("@flow") {
        return Reading::Doubtful(first);
    }
    let tokens: Vec<Node> = descendants(root)
        .filter(|node| node.child_count() == 0 && !node.byte_range().is_empty() && !node.kind().contains("comment"))
        .collect();
    let fault = open_string(&errors, family, source)
        .or_else(|| brackets(&tokens, source))
        .or_else(|| dangling_operator(&tokens, &errors, family, source))
        .or_else(|| match family {
            Family::Python => missing_colon(&tokens, source),
            Family::Ruby => unmatched_end(&errors, &tokens),
            _ => None,
        });
    fault.map_or(Reading::Doubtful(first), Reading::Broken)
}

fn fault(node: Node, message: impl Into<String>) -> Fault {
    Fault { line: line(node), message: message.into() }
}

fn open_string(errors: &[Node], family: Family, source: &str) -> Option<Fault> {
    let strays = errors.iter().flat_map(|error| error.children(&mut error.walk()).chain([*error]).collect::<Vec<_>>());
    let mut quotes = strays.filter(|node| ["\"", "'", "string_start"].contains(&node.kind()));
    let is_open = |node: &Node| {
        let quote =
            if node.is_missing() { node.kind() } else { text(*node, source).trim_start_matches(char::is_alphabetic) };
        let whole = source[node.start_byte() - node.start_position().column..].lines().next().unwrap_or_default();
        quote.len() == 1 && !whole.contains(['\\', '/', '#', '<', '`']) && whole.matches(quote).count() % 2 == 1
    };
    let one_line_strings = matches!(family, Family::Python | Family::JavaScript | Family::Go | Family::Jvm);
    quotes.find(is_open).filter(|_| one_line_strings).map(|quote| fault(quote, "a string is never closed"))
}

fn brackets(tokens: &[Node], source: &str) -> Option<Fault> {
    let mut open: Vec<(Node, char)> = Vec::new();
    // Text inside strings, comments and patterns is in named tokens.
    for token in tokens.iter().filter(|token| !token.is_named()) {
        for c in text(*token, source).chars().filter(|_| token.kind().contains(['(', ')', '[', ']', '{', '}'])) {
            match c {
                '(' | '[' | '{' => open.push((*token, c)),
                ')' | ']' | '}' => match open.pop() {
                    Some((_, '(')) if c == ')' => {}
                    Some((_, '[')) if c == ']' => {}
                    Some((_, '{')) if c == '}' => {}
                    Some((opener, bracket)) => {
                        return counted(source, opener, bracket, "is never closed").or(counted(
                            source,
                            *token,
                            c,
                            "closes nothing",
                        ));
                    }
                    None => return counted(source, *token, c, "closes nothing"),
                },
                _ => {}
            }
        }
    }
    open.pop().and_then(|(opener, bracket)| counted(source, opener, bracket, "is never closed"))
}

/// After an error the tokens may be misread, so a plain count of the whole text must agree.
fn counted(source: &str, token: Node, bracket: char, problem: &str) -> Option<Fault> {
    let pair = [['(', ')'], ['[', ']'], ['{', '}']].into_iter().find(|pair| pair.contains(&bracket))?;
    let [opened, closed] = pair.map(|c| source.matches(c).count());
    (opened != closed).then(|| fault(token, format!("a `{bracket}` {problem}")))
}

fn dangling_operator(tokens: &[Node], errors: &[Node], family: Family, source: &str) -> Option<Fault> {
    let is_at_an_error =
        |token: Node| errors.iter().take(50).any(|error| error.start_position().row == token.start_position().row);
    tokens.windows(2).filter(|pair| !pair[0].is_named() && !pair[1].is_named()).find_map(|pair| {
        let (operator, next) = (pair[0].kind(), pair[1].kind());
        let apart = pair[0].end_byte() < pair[1].start_byte();
        let stands_alone = source[..pair[0].start_byte()].ends_with(' ');
        let dangles = listed("= == != && || += -= + and or", operator)
            && stands_alone
            && (listed("; ) ] ,", next) || apart && listed("= == }", next));
        let has_no_macros = matches!(family, Family::Python | Family::JavaScript | Family::Go | Family::Jvm);
        (dangles && has_no_macros && is_at_an_error(pair[0]))
            .then(|| fault(pair[0], format!("`{operator}` has nothing after it")))
    })
}

/// A line that opens a block has a colon outside all brackets.
fn missing_colon(tokens: &[Node], source: &str) -> Option<Fault> {
    let (mut depth, mut header, mut row) = (0, None::<Node>, usize::MAX);
    for token in tokens {
        let (written, starts_line) = (text(*token, source), token.start_position().row != row && depth == 0);
        if starts_line && !source[..token.start_byte()].trim_end().ends_with('\\') {
            if header.is_some() {
                break;
            }
            header = Some(*token).filter(|_| {
                token.kind() != "string_content"
                    && listed("def class if elif else for while try except finally with", written)
            });
        }
        match token.kind() {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            ":" if depth == 0 => header = None,
            _ => {}
        }
        row = token.end_position().row;
    }
    let header = header
        .filter(|header| !source[header.start_byte()..].lines().next().unwrap_or_default().trim_end().ends_with(':'))?;
    Some(fault(header, format!("`{}` has no colon", text(header, source))))
}

/// Ruby's blocks, counted by the words that open them at the start of a line and by `do`.
fn unmatched_end(errors: &[Node], tokens: &[Node]) -> Option<Fault> {
    if let Some(missing) = errors.iter().find(|node| node.is_missing() && node.kind() == "end") {
        return Some(fault(missing.parent().unwrap_or(*missing), "an `end` is missing"));
    }
    let last = tokens.last()?;
    let [only] = errors else { return None };
    if only.end_byte() < last.end_byte() {
        return None;
    }
    let loose: Vec<Node> = only.children(&mut only.walk()).collect();
    match loose[..] {
        [one] if one.kind() == "end" || one.byte_range().len() == 3 => Some(fault(one, "an `end` closes nothing")),
        [first, ..] if listed("def class module", first.kind()) && loose.iter().all(|node| node.kind() != "end") => {
            Some(fault(first, "an `end` is missing"))
        }
        _ => None,
    }
}

/// The grammar accepts indentation that Python does not.
fn indentation(root: Node, source: &str) -> Option<Fault> {
    let indent = |node: &Node| {
        let start = node.start_byte() - node.start_position().column;
        let before = source[start..node.start_byte()].trim_start_matches(['\u{FEFF}', '\x0c']);
        let is_continued = source[..start].trim_end_matches(['\r', '\n']).ends_with('\\');
        (before.chars().all(|c| c == ' ') && !is_continued).then_some(before.len())
    };
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let inner = children(node);
        if node.kind() == "block" && inner.is_empty() {
            return Some(fault(node.parent().unwrap_or(node), "an indented block is missing"));
        }
        if ["block", "module"].contains(&node.kind()) {
            let expected = if node == root { Some(0) } else { inner.first().and_then(indent) };
            if let Some(stray) =
                inner.iter().find(|one| indent(one).zip(expected).is_some_and(|(is, expected)| is != expected))
            {
                return Some(fault(*stray, "its indentation matches no block"));
            }
        }
        pending.extend(inner.into_iter().filter(|one| {
            one.end_position().row > one.start_position().row
                || one.kind() == "block"
                || text(*one, source).ends_with(':')
        }));
    }
    None
}
