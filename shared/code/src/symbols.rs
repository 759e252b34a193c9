//! Reads definitions, mentions and imports off a tree, in one walk, by a language's row.

use shadow_domain::text::{clip, one_line};
use tree_sitter::{Node, Tree};

use crate::{
    Definition, Family, Kind, Language, Mention, Usage, descendants,
    imports::{self, Import},
    language::Rule,
    syntax::{children, field, line_of, text_of},
};

const FUNCTION_VALUES: [&str; 6] =
    ["arrow_function", "function_expression", "generator_function", "lambda", "func_literal", "do_block"];
/// Definitions nested deeper than this are not recorded.
const MAX_NESTING: usize = 32;

#[derive(Default)]
pub(crate) struct Symbols {
    pub definitions: Vec<Definition>,
    pub mentions: Vec<Mention>,
    pub imports: Vec<Import>,
}

/// What a node kind means to the walk.
#[derive(Clone, Copy, Default)]
struct Role {
    rule: Option<&'static Rule>,
    name: bool,
    import: bool,
    function: bool,
}

pub(crate) fn read(language: &'static Language, tree: &Tree, text: &str) -> Symbols {
    let roles = roles(language);
    let mut symbols = Symbols::default();
    let mut ancestors: Vec<Node> = Vec::new();
    // The open definitions: depth, index, and where the name starts.
    let mut open: Vec<(usize, usize, usize)> = Vec::new();
    let (mut code_until, mut import_until) = (0, 0);
    for (node, depth) in descendants(tree.root_node()) {
        ancestors.truncate(depth);
        while open.pop_if(|(opened, ..)| *opened >= depth).is_some() {}
        let role = roles.get(usize::from(node.kind_id())).copied().unwrap_or_default();
        let start = node.start_byte();
        if role.import {
            let found = imports::read(language.family, node, &ancestors, text);
            if !found.is_empty() {
                import_until = node.end_byte();
                // The names that `require` binds stand before it.
                let declarator = ancestors.iter().rev().take(2).find(|around| around.kind() == "variable_declarator");
                let first = declarator.map_or(start, |declarator| declarator.start_byte()) as u32;
                let bound = symbols.mentions.iter_mut().rev().take_while(|mention| mention.bytes.start >= first);
                bound.for_each(|mention| mention.usage = Usage::Import);
            }
            symbols.imports.extend(found);
        }
        if role.name && open.last().is_none_or(|(.., name)| *name != start) {
            symbols.mentions.push(mention(language.family, node, ancestors.last(), text, start < import_until));
        }
        let defined = role.rule.filter(|_| open.len() < MAX_NESTING);
        if let Some((mut definition, name)) =
            defined.and_then(|rule| define(rule, node, &ancestors, text, start < code_until))
        {
            definition.parent = open.last().map(|(_, index, _)| *index);
            let around = definition.parent.map(|index| &symbols.definitions[index]);
            let around = around.filter(|around| !around.is_code() && around.kind != Kind::Namespace);
            definition.owner = definition.owner.or_else(|| around.map(|around| around.name.clone()));
            if definition.kind == Kind::Function {
                code_until = code_until.max(node.end_byte());
            }
            open.push((depth, symbols.definitions.len(), if definition.is_named() { name } else { usize::MAX }));
            symbols.definitions.push(definition);
        }
        if role.function && (language.family != Family::Ruby || node.kind() == "do_block") {
            code_until = code_until.max(node.end_byte());
        }
        ancestors.push(node);
    }
    symbols
}

fn roles(language: &'static Language) -> Vec<Role> {
    let grammar = (language.grammar)();
    let role = |id: u16| match grammar.node_kind_for_id(id).filter(|_| grammar.node_kind_is_named(id)) {
        None => Role::default(),
        Some(kind) => Role {
            rule: language.definitions.iter().find(|rule| rule.0 == kind),
            name: is_name(kind) && !(kind == "identifier" && language.family == Family::Swift),
            import: language.imports.contains(&kind),
            function: FUNCTION_VALUES.contains(&kind),
        },
    };
    (0..grammar.node_kind_count() as u16).map(role).collect()
}

fn is_name(kind: &str) -> bool {
    matches!(
        kind,
        "identifier"
            | "type_identifier"
            | "field_identifier"
            | "property_identifier"
            | "private_property_identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "shorthand_field_identifier"
            | "namespace_identifier"
            | "package_identifier"
            | "simple_identifier"
            | "name"
            | "constant"
            | "instance_variable"
            | "simple_symbol"
    )
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The neighbouring characters tell the usage in every language, and inside macros too, where a tree says nothing.
fn mention(family: Family, node: Node, parent: Option<&Node>, text: &str, in_import: bool) -> Mention {
    let end = node.end_byte();
    let start = end - text_of(node, text).trim_start_matches(['@', ':']).len();
    let before = text.get(..start).unwrap_or_default().trim_end();
    let after = text.get(end..).unwrap_or_default().trim_start_matches([' ', '\t']);
    let is_member = (before.ends_with('.') && !before.ends_with(".."))
        || before.ends_with("::")
        || (before.ends_with("->") && matches!(family, Family::C | Family::Php))
        || matches!(node.kind(), "instance_variable" | "field_identifier" | "shorthand_field_identifier");
    let assigns = after.trim_start_matches(['+', '-', '*', '/', '|', '&', '?']).strip_prefix('=');
    let ruby_call = family == Family::Ruby && parent.and_then(|call| field(*call, "method")) == Some(node);
    let usage = if in_import {
        Usage::Import
    } else if assigns.is_some_and(|rest| !rest.starts_with(['=', '>', '~'])) {
        Usage::Write
    } else if ruby_call || ["(", "!(", "?.(", "::<"].iter().any(|call| after.starts_with(call)) {
        Usage::Call
    } else {
        Usage::Read
    };
    Mention { bytes: start as u32..end as u32, line: line_of(node), usage, is_member }
}

/// The definition that `node` is, if it is one, and where its name starts.
fn define(rule: &Rule, node: Node, ancestors: &[Node], text: &str, in_code: bool) -> Option<(Definition, usize)> {
    let &(node_kind, mut kind, way) = rule;
    let value = match kind {
        Kind::Value => field(node, "value").or_else(|| field(node, "right")),
        Kind::Callback => Some(passed_block(node, ancestors.last()?)?),
        _ => None,
    };
    let is_function = value.is_some_and(|value| FUNCTION_VALUES.contains(&value.kind()));
    let is_reference = node_kind.ends_with("_specifier") && field(node, "body").is_none();
    if is_reference || (kind == Kind::Value && !is_function && in_code) {
        return None;
    }
    let named = way.split('/').try_fold(node, child)?;
    if is_second_name(node, named, value, ancestors.last(), text) {
        return None;
    }
    let (name, mut owner) = if kind == Kind::Callback { (named, None) } else { name_in(named, text)? };
    if kind == Kind::Value && (is_function || declares_function(named)) {
        kind = Kind::Function;
    } else if kind == Kind::Value && value.is_some_and(|value| text_of(value, text).starts_with("require(")) {
        return None;
    }
    if let Some(receiver) = field(node, "receiver").filter(|_| kind == Kind::Function) {
        let first_type = descendants(receiver).find(|(node, _)| node.kind() == "type_identifier");
        owner = first_type.map(|(node, _)| text_of(node, text).into());
    }
    let body = value.filter(|_| is_function).unwrap_or(node);
    let body = child(body, "body").or_else(|| child(body, "function_body")).or_else(|| child(body, "class_body"));
    let first_line_end = || {
        let rest = text.get(name.end_byte()..node.end_byte()).unwrap_or_default();
        name.end_byte() + rest.find('\n').unwrap_or(rest.len())
    };
    let header_end = match (body.or(value), kind) {
        (Some(body), _) => {
            let comment = children(node)
                .into_iter()
                .find(|child| child.is_extra() && (name.end_byte()..body.start_byte()).contains(&child.start_byte()));
            comment.unwrap_or(body).start_byte()
        }
        (None, Kind::Function) => node.end_byte(),
        (None, _) => first_line_end(),
    };
    let end = node.end_position();
    let last_line = (end.row as u32 + u32::from(end.column > 0)).max(line_of(node));
    let definition = Definition {
        name: if kind == Kind::Callback { callback_name(node, name, text) } else { clip(text_of(name, text), 200) },
        kind,
        owner,
        parent: None,
        line: line_of(name),
        lines: line_of(node)..=last_line,
        bytes: node.byte_range(),
        header: node.start_byte()..header_end,
    };
    Some((definition, name.start_byte()))
}

/// In JavaScript, `a = function b() {}` is known as `a`, while `exports.a = a` and `module.exports = …` name
/// nothing new.
fn is_second_name(node: Node, named: Node, value: Option<Node>, parent: Option<&Node>, text: &str) -> bool {
    let is_exports = |target: Node| text_of(target, text) == "module.exports";
    if node.kind() == "function_expression" {
        let target = parent.and_then(|parent| ["name", "left", "key"].iter().find_map(|name| field(*parent, name)));
        return target.is_some_and(|target| !is_exports(target));
    }
    value.is_some_and(|value| {
        let is_anonymous = FUNCTION_VALUES.contains(&value.kind()) && field(value, "name").is_none();
        (is_exports(named) && !is_anonymous) || text_of(named, text).rsplit('.').next() == Some(text_of(value, text))
    })
}

fn child<'a>(node: Node<'a>, step: &'static str) -> Option<Node<'a>> {
    field(node, step).or_else(|| children(node).into_iter().find(|child| child.kind() == step))
}

/// The name at the heart of a declarator, a member or a generic type, and the owner that is written before it.
fn name_in<'a>(mut node: Node<'a>, text: &str) -> Option<(Node<'a>, Option<String>)> {
    let mut owner = None;
    while node.named_child_count() > 0 && !matches!(node.kind(), "setter" | "destructor_name" | "operator_name") {
        let any_field = |names: &[&'static str]| names.iter().find_map(|name| field(node, name));
        if let Some(before) = any_field(&["object", "scope"]) {
            let last_word = text_of(before, text).trim_end_matches(".prototype").rsplit(['.', ':']).next();
            let is_owner = |word: &&str| word.chars().all(is_word) && !["this", "self", "exports"].contains(word);
            owner = last_word.filter(is_owner).map(|word| clip(word, 200));
        }
        let wraps = node.kind().ends_with("_declarator") || node.kind() == "user_type";
        let inner = any_field(&["declarator", "name", "property", "attribute", "type"]);
        node = inner.or_else(|| node.named_child(0).filter(|_| wraps))?;
    }
    (!text_of(node, text).is_empty()).then_some((node, owner))
}

/// A prototype in C or C++.
fn declares_function(declarator: Node) -> bool {
    std::iter::successors(Some(declarator), |node| field(*node, "declarator"))
        .any(|node| node.kind() == "function_declarator")
}

/// The function that a statement such as `app.get("/", () => …)` passes, if it spans several lines.
fn passed_block<'a>(call: Node<'a>, parent: &Node) -> Option<Node<'a>> {
    if call.start_position().row == call.end_position().row {
        return None;
    }
    let arguments = children(field(call, "arguments")?);
    match field(call, "block") {
        Some(block) => Some(block),
        None if parent.kind() != "expression_statement" => None,
        None => arguments.into_iter().rfind(|argument| FUNCTION_VALUES.contains(&argument.kind())),
    }
}

fn callback_name(call: Node, callee: Node, text: &str) -> String {
    let is_short = callee.byte_range().len() <= 40;
    let callee = if is_short { callee } else { field(callee, "property").unwrap_or(callee) };
    let first = field(call, "arguments").and_then(|arguments| arguments.named_child(0));
    let title = first.filter(|first| first.named_child_count() == 0 || first.kind().contains("string"));
    let short = |node: Node, limit: usize| one_line(&clip(text_of(node, text), limit));
    format!("{}({})", short(callee, 40), title.map_or("…".into(), |title| short(title, 60)))
}
