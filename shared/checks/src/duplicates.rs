//! A definition that silently replaces an earlier one in the same block.

use std::collections::{BTreeMap, HashMap};

use shadow_code::{Family, Source, descendants_through};
use shadow_domain::change::{Side, Status};
use tree_sitter::Node;

use crate::{
    alarm::{Alarm, Outcome, Subject, keep_new},
    modules::only_gained_statements,
    nodes::{children, field, field_text, has_token, line, listed, mentions, text},
    paths,
    program::family,
};

/// Decorators that do not keep the function anywhere else, as one that registers a route or an overload does.
const PASSIVE: &str = "staticmethod classmethod property cached_property abstractmethod override final cache lru_cache \
    contextmanager dataclass fixture parametrize skip skipif skipIf skipUnless xfail asyncio patch";

struct Replacement {
    name: String,
    earlier: u32,
    later: u32,
}

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let file = subject.file;
    let is_dynamic = matches!(family(&file.path), Some(Family::Python | Family::JavaScript | Family::Ruby));
    if !is_dynamic || file.status == Status::Deleted || file.edits.is_empty() || paths::is_fixture(&file.path) {
        return Vec::new();
    }
    let read = |side, enters: &dyn Fn(Node) -> bool| {
        subject.codebase.version(file, side).and_then(|source| replacements(&source, enters)).unwrap_or_default()
    };
    let is_edited = |node: Node| {
        let next = file.edits.get(file.edits.partition_point(|edit| edit.new.end <= line(node)));
        next.is_some_and(|edit| edit.new.start <= node.end_position().row as u32 + 1)
    };
    if only_gained_statements(subject.codebase, file) && read(Side::New, &is_edited).is_empty() {
        return Vec::new();
    }
    let mut found = read(Side::New, &|_| true);
    if found.is_empty() {
        return Vec::new();
    }
    let is_touched = |one: &Replacement| [one.earlier, one.later].iter().any(|line| file.touches(Side::New, *line));
    keep_new(&mut found, read(Side::Old, &|_| true), |one| &one.name, is_touched);
    let mut alarms: BTreeMap<String, Alarm> = BTreeMap::new();
    for Replacement { name, earlier, later } in found {
        let line = if file.touches(Side::New, earlier) && !file.touches(Side::New, later) { earlier } else { later };
        let place = subject.touched_near(Side::New, line..=line);
        let failure = format!(
            "The `{name}` on line {later} replaces the one on line {earlier}, which is never used. Rename or remove one of them."
        );
        let mut alarm = Alarm::new(place.clone(), format!("`{name}` is defined twice"), failure);
        alarm.proof = vec![subject.place(Side::New, earlier), subject.place(Side::New, later)];
        alarms.entry(name).and_modify(|first| first.also.push(place)).or_insert(alarm);
    }
    alarms.into_values().map(Outcome::Alarm).collect()
}

/// Looks below only the nodes that `enters` accepts.
fn replacements(source: &Source, enters: &dyn Fn(Node) -> bool) -> Option<Vec<Replacement>> {
    let (tree, family, code) = (source.tree()?, source.family()?, source.text.as_str());
    let (blocks, signs): (_, &[&str]) = match family {
        Family::Python => ("module block", &["def", "class"]),
        Family::Ruby => ("program body_statement", &["def"]),
        _ => ("program statement_block class_body object", &["{"]),
    };
    // Most of a tree can be passed over: the text of a block with two definitions holds one of the signs.
    let mut signs: Vec<usize> =
        signs.iter().flat_map(|sign| memchr::memmem::find_iter(code.as_bytes(), sign)).collect();
    signs.sort_unstable();
    let has_sign = |node: Node| {
        signs.get(signs.partition_point(|at| *at < node.start_byte())).is_some_and(|at| *at < node.end_byte())
    };
    let nodes = descendants_through(tree.root_node(), |node| has_sign(node) && enters(node)).map(|(node, _)| node);
    let mut found = Vec::new();
    for block in
        nodes.filter(|node| node.is_named() && has_sign(*node) && listed(blocks, node.kind()) && !node.has_error())
    {
        let statements = children(block);
        let mut seen: HashMap<(String, &str), usize> = HashMap::new();
        for (index, statement) in statements.iter().enumerate() {
            let Some((role, name)) = defined(*statement, family, code).filter(|(_, name)| text(*name, code) != "_")
            else {
                continue;
            };
            let written = text(name, code);
            let Some(first) = seen.insert((role, written), index) else { continue };
            // Code that runs between the two, or in the second's header, may keep or call the first.
            let keeps = |node: &Node| {
                let header = field(unwrapped(*node), "body")
                    .filter(|_| defined(*node, family, code).is_some() && !text(*node, code).starts_with("class"));
                let end = header.map_or(node.end_byte(), |body| body.start_byte());
                let start = if node == statement { name.end_byte() } else { node.start_byte() };
                let only_sets_visibility =
                    ["private :", "protected :", "public :"].iter().any(|word| text(*node, code).starts_with(word));
                !only_sets_visibility && mentions(code.as_bytes().get(start..end).unwrap_or_default(), written)
            };
            // In JavaScript the last declaration wins from the start, whatever stands between.
            if family == Family::JavaScript || !statements[first + 1..=index].iter().any(keeps) {
                let earlier = defined(statements[first], family, code).map_or(1, |(_, name)| line(name));
                found.push(Replacement { name: written.into(), earlier, later: line(name) });
            }
        }
    }
    Some(found)
}

fn unwrapped(statement: Node) -> Node {
    field(statement, "definition").or(field(statement, "declaration")).unwrap_or(statement)
}

/// The name that a statement defines, and the role in which two such names collide.
fn defined<'t>(statement: Node<'t>, family: Family, code: &str) -> Option<(String, Node<'t>)> {
    let node = unwrapped(statement);
    let role = match (family, node.kind()) {
        (Family::Python, "function_definition" | "class_definition") => {
            let mut decorators = children(statement).into_iter().filter(|child| child.kind() == "decorator");
            let is_passive = |decorator: Node| {
                let called = text(decorator, code).split('(').next().unwrap_or_default().trim();
                called.contains("mark.") || called.rsplit(['.', '@']).next().is_some_and(|name| listed(PASSIVE, name))
            };
            decorators.all(is_passive).then(String::new)?
        }
        (Family::Ruby, "method" | "singleton_method") => field_text(node, "object", code).into(),
        (Family::JavaScript, "function_declaration" | "generator_function_declaration" | "method_definition") => {
            ["static", "get", "set"].into_iter().filter(|word| has_token(node, word)).collect()
        }
        (Family::JavaScript, "pair") if field(node, "value").is_some_and(|value| value.kind().contains("function")) => {
            String::new()
        }
        _ => return None,
    };
    let name = field(node, "name").or(field(node, "key")).filter(|name| name.kind() != "computed_property_name")?;
    Some((role, name))
}
