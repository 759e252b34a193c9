//! Parameters and arguments in JavaScript and TypeScript.

use tree_sitter::Node;

use crate::{
    nodes::{children, descendants, field, field_text, has_token, mentions, text},
    signature::{Arguments, Need, Parameter, Signature},
};

/// TypeScript counts arguments. JavaScript does not, so there a parameter is required only if leaving it out throws.
pub fn signature(function: Node, source: &str, typed: bool) -> Signature {
    let mut signature = Signature { more_positions: !typed, ..Signature::default() };
    let list = field(function, "parameters").map(children).unwrap_or_default();
    for node in list.into_iter().chain(field(function, "parameter")) {
        let pattern = field(node, "pattern").or(field(node, "left")).unwrap_or(node);
        let name = text(pattern, source);
        let need = match (node.kind(), pattern.kind()) {
            (_, "this" | "decorator") => continue,
            (_, "rest_pattern") => {
                signature.more_positions = true;
                continue;
            }
            ("optional_parameter" | "assignment_pattern", _) => Need::Optional,
            _ if field(node, "value").is_some() => Need::Optional,
            _ if typed => {
                let written = field_text(node, "type", source).trim_start_matches(':');
                if written.split('|').any(|part| part.trim() == "void") { Need::Optional } else { Need::Required }
            }
            (_, "object_pattern" | "array_pattern") => Need::Required,
            _ if field(function, "body").is_some_and(|body| throws_without(name, body, source)) => Need::Required,
            _ => Need::Unsaid,
        };
        signature.parameters.push(Parameter { name: name.into(), need, by_position: true, by_name: false });
    }
    signature
}

/// `None` for a tagged template.
pub fn arguments(list: Node, source: &str) -> Option<Arguments> {
    let mut arguments = Arguments::default();
    for argument in children(Some(list).filter(|list| list.kind() == "arguments")?) {
        match argument.kind() {
            "spread_element" => arguments.more_positions = true,
            "identifier" if !arguments.more_positions => arguments.positional.push(text(argument, source).into()),
            _ => arguments.positional.push(String::new()),
        }
    }
    Some(arguments)
}

/// Whether the first thing that the body does with `name`, on every path, is to call it or read a property of it.
fn throws_without(name: &str, body: Node, source: &str) -> bool {
    const ALWAYS_RUN: [&str; 15] = [
        "expression_statement",
        "return_statement",
        "lexical_declaration",
        "variable_declaration",
        "variable_declarator",
        "member_expression",
        "subscript_expression",
        "call_expression",
        "new_expression",
        "arguments",
        "await_expression",
        "assignment_expression",
        "parenthesized_expression",
        "template_string",
        "template_substitution",
    ];
    let says = |node: Node, word: &str| mentions(text(node, source).as_bytes(), word);
    let statements = if body.kind() == "statement_block" { children(body) } else { vec![body] };
    let Some(first) = statements.into_iter().find(|node| says(*node, name) || says(*node, "return")) else {
        return false;
    };
    let Some(used) = descendants(first).find(|node| node.child_count() == 0 && text(*node, source) == name) else {
        return false;
    };
    let mut around =
        std::iter::successors(used.parent(), Node::parent).take_while(|node| Some(*node) != first.parent());
    let dereferences = |parent: Node| {
        let destructures = field(parent, "name").is_some_and(|pattern| pattern.kind().ends_with("_pattern"));
        let role = if destructures {
            "value"
        } else if parent.kind() == "call_expression" {
            "function"
        } else {
            "object"
        };
        field(parent, role) == Some(used)
    };
    let always_runs = |node: Node| {
        let is_arithmetic =
            node.kind() == "binary_expression" && !["&&", "||", "??"].contains(&field_text(node, "operator", source));
        (ALWAYS_RUN.contains(&node.kind()) || is_arithmetic)
            && !has_token(node, "optional_chain")
            && !has_token(node, "?.")
    };
    used.parent().is_some_and(dereferences) && around.all(always_runs)
}
