//! Reads import statements off the tree.

use shadow_domain::text::{clip, one_line};
use tree_sitter::Node;

use super::{Import, Item};
use crate::{
    Family, descendants,
    syntax::{children, line_of, text_of},
};

/// Empty if `node` turns out to be no import.
pub(crate) fn read(family: Family, node: Node, ancestors: &[Node], text: &str) -> Vec<Import> {
    // Every call comes here, and looking a field up by its name is slow.
    let may_load = || ["require", "import", "autoload"].iter().any(|word| text_of(node, text).starts_with(word));
    if matches!(node.kind(), "call" | "call_expression") && !may_load() {
        return Vec::new();
    }
    let statement = Statement { node, text };
    let imports = match family {
        Family::Python => statement.python(),
        Family::JavaScript if node.kind() == "call_expression" => statement.require(ancestors),
        Family::JavaScript => statement.module_syntax(),
        Family::Ruby => statement.ruby(),
        _ => Some(vec![statement.import(&one_line(&clip(text_of(node, text), 1000)), Item::All, None, node)]),
    };
    imports.unwrap_or_default()
}

struct Statement<'a> {
    node: Node<'a>,
    text: &'a str,
}

impl<'a> Statement<'a> {
    fn import(&self, module: &str, item: Item, local: Option<Node>, at: Node) -> Import {
        Import {
            module: clip(module, 1000),
            item,
            local: local.map(|local| self.text(local).into()),
            is_reexport: self.node.kind() == "export_statement",
            line: line_of(at),
            bytes: self.node.byte_range(),
        }
    }

    fn named(&self, module: &str, name: Node, alias: Option<Node>) -> Import {
        self.import(module, Item::Name(self.text(name).trim_matches(['"', '\'']).into()), alias.or(Some(name)), name)
    }

    fn text(&self, node: Node) -> &'a str {
        text_of(node, self.text)
    }

    /// The content of a string with nothing computed in it.
    fn literal(&self, node: Node) -> Option<&'a str> {
        let part = node.named_child(0).filter(|_| node.kind() == "string" && node.named_child_count() == 1)?;
        matches!(part.kind(), "string_fragment" | "string_content").then(|| self.text(part))
    }

    fn python(&self) -> Option<Vec<Import>> {
        let from = self.node.child_by_field_name("module_name").map(|module| self.text(module));
        if children(self.node).iter().any(|child| child.kind() == "wildcard_import") {
            return Some(vec![self.import(from?, Item::All, None, self.node)]);
        }
        let import = |entry: Node| {
            let (name, alias) =
                (entry.child_by_field_name("name").unwrap_or(entry), entry.child_by_field_name("alias"));
            match from {
                Some(module) => self.named(module, name, alias),
                None => self.import(self.text(name), Item::Module, alias.or(Some(name)), name),
            }
        };
        Some(self.node.children_by_field_name("name", &mut self.node.walk()).map(import).collect())
    }

    fn module_syntax(&self) -> Option<Vec<Import>> {
        let required = children(self.node).into_iter().find(|child| child.kind() == "import_require_clause");
        let module = self.literal(required.unwrap_or(self.node).child_by_field_name("source")?)?;
        let import = |(node, _): (Node, usize)| match node.kind() {
            "import_specifier" | "export_specifier" => {
                Some(self.named(module, node.child_by_field_name("name")?, node.child_by_field_name("alias")))
            }
            "namespace_import" | "namespace_export" | "import_require_clause" => {
                Some(self.import(module, Item::Module, node.named_child(0), node))
            }
            "import_clause" => {
                let default = node.named_child(0).filter(|first| first.kind() == "identifier")?;
                Some(self.import(module, Item::Name("default".into()), Some(default), default))
            }
            _ => None,
        };
        let mut imports: Vec<Import> = descendants(self.node).filter_map(import).collect();
        if imports.is_empty() {
            let has_star = self.node.children(&mut self.node.walk()).any(|child| child.kind() == "*");
            imports.push(self.import(module, if has_star { Item::All } else { Item::Module }, None, self.node));
        }
        Some(imports)
    }

    /// `require("a")` and `import("a")`, with the names that the result is bound to.
    fn require(&self, ancestors: &[Node]) -> Option<Vec<Import>> {
        let callee = self.text(self.node.child_by_field_name("function")?);
        let arguments =
            matches!(callee, "require" | "import").then(|| self.node.child_by_field_name("arguments"))??;
        let module = self.literal(arguments.named_child(0)?)?;
        let mut outward = ancestors.iter().rev().copied().peekable();
        let is_ready = callee == "require" || outward.next_if(|node| node.kind() == "await_expression").is_some();
        let member = outward.next_if(|node| is_ready && node.kind() == "member_expression");
        let parent = outward.next().filter(|_| is_ready);
        let target = parent.filter(|node| node.kind() == "variable_declarator");
        let target = target.and_then(|declarator| declarator.child_by_field_name("name"));
        let variable = target.filter(|target| target.kind() == "identifier");
        if let Some(property) = member.and_then(|member| member.child_by_field_name("property")) {
            return Some(vec![self.import(module, Item::Name(self.text(property).into()), variable, property)]);
        }
        if let Some(pattern) = target.filter(|target| target.kind() == "object_pattern") {
            let entry = |entry: Node| match entry.kind() {
                "shorthand_property_identifier_pattern" => Some(self.named(module, entry, None)),
                "pair_pattern" => {
                    Some(self.named(module, entry.child_by_field_name("key")?, entry.child_by_field_name("value")))
                }
                // With a default or a rest, no name has to exist.
                _ => Some(self.import(module, Item::Module, None, entry)),
            };
            return Some(children(pattern).into_iter().filter_map(entry).collect());
        }
        let assigned = parent.and_then(|parent| parent.child_by_field_name("left"));
        if assigned.is_some_and(|left| self.text(left) == "module.exports") {
            return Some(vec![Import { is_reexport: true, ..self.import(module, Item::All, None, self.node) }]);
        }
        Some(vec![self.import(module, Item::Module, variable, self.node)])
    }

    fn ruby(&self) -> Option<Vec<Import>> {
        let method = self.text(self.node.child_by_field_name("method")?);
        if !matches!(method, "require" | "require_relative" | "autoload") {
            return None;
        }
        let module = self.literal(*children(self.node.child_by_field_name("arguments")?).last()?)?;
        let here = if method == "require_relative" && !module.starts_with('.') { "./" } else { "" };
        // A plain `require "./a"` depends on the working folder.
        (method == "require_relative" || !module.starts_with('.'))
            .then(|| vec![self.import(&format!("{here}{module}"), Item::All, None, self.node)])
    }
}
