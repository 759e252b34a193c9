//! From tree-sitter's tree to an outline.

use tree_sitter::{Node, Parser};

use crate::{
    outline::{Binding, Call, Expr, Kind, Outline, Scope, first_part, last_part},
    tokens::Fault,
};

const MAX_DEPTH: usize = 400;

struct Reader<'a> {
    text: &'a str,
    outline: Outline<'a>,
    scope: usize,
    depth: usize,
    /// Whether the node stands in a branch or a loop of its scope.
    in_branch: bool,
}

pub fn read(text: &str) -> Outline<'_> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar fits the library");
    let tree = parser.parse(text, None).expect("a language is set, and no time limit");
    let outline =
        Outline { scopes: vec![Scope::default()], fault: first_error(tree.root_node()), ..Outline::default() };
    let mut reader = Reader { text, outline, scope: 0, depth: 0, in_branch: false };
    reader.parts(tree.root_node());
    reader.outline
}

fn first_error(root: Node) -> Option<Fault> {
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(Fault { offset: node.start_byte(), reason: "invalid syntax" })
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

fn line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

impl<'a> Reader<'a> {
    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field_source(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }

    fn field(&mut self, node: Node, field: &str) -> Expr<'a> {
        node.child_by_field_name(field).map(|child| self.visit(child)).unwrap_or_default()
    }

    fn parts(&mut self, node: Node) -> Vec<Expr<'a>> {
        children(node).into_iter().map(|child| self.visit(child)).collect()
    }

    fn visit(&mut self, node: Node) -> Expr<'a> {
        if self.depth == MAX_DEPTH {
            self.outline.fault.get_or_insert(Fault { offset: node.start_byte(), reason: "nested too deeply" });
            return Expr::Other;
        }
        self.depth += 1;
        let value = self.expression(node).unwrap_or_else(|| {
            self.statement(node);
            Expr::Other
        });
        self.depth -= 1;
        value
    }

    fn expression(&mut self, node: Node) -> Option<Expr<'a>> {
        Some(match node.kind() {
            "identifier" => Expr::Name { name: self.source(node), scope: self.scope, at: node.start_byte() },
            "attribute" => Expr::Attribute(Box::new(self.field(node, "object")), self.field_source(node, "attribute")),
            "call" => self.call(node),
            "string" => {
                let pieces = children(node);
                for field in pieces.iter().filter(|piece| piece.kind() == "interpolation") {
                    self.field(*field, "expression");
                }
                let inside = self.text.get(pieces.first()?.end_byte()..pieces.last()?.start_byte())?;
                Expr::Text(inside)
            }
            "lambda" => self.definition(node, Vec::new()),
            "subscript" | "generic_type" => {
                let mut parts = self.parts(node);
                let is_transparent = matches!(parts.first()?.last_name(), "Optional" | "Union" | "Annotated");
                if is_transparent { Expr::Any(parts.split_off(1)) } else { parts.swap_remove(0) }
            }
            "pair" => {
                self.field(node, "key");
                self.field(node, "value")
            }
            "await" | "parenthesized_expression" | "type" | "list_splat" | "decorator" => self.parts(node).pop()?,
            "binary_operator" => {
                // A long sum nests to the left, so it is walked in a loop.
                let (mut left, mut rights) = (node, Vec::new());
                while left.kind() == "binary_operator" {
                    rights.extend(left.child_by_field_name("right"));
                    left = left.child_by_field_name("left")?;
                }
                Expr::Any([left].into_iter().chain(rights.into_iter().rev()).map(|part| self.visit(part)).collect())
            }
            "list"
            | "tuple"
            | "set"
            | "dictionary"
            | "expression_list"
            | "boolean_operator"
            | "concatenated_string"
            | "conditional_expression"
            | "union_type"
            | "type_parameter" => Expr::Any(self.parts(node)),
            "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
                let mut parts = children(node).into_iter();
                let body = parts.next()?;
                for clause in parts {
                    match clause.kind() {
                        "for_in_clause" => self.iterate(clause, node.start_byte()),
                        _ => drop(self.visit(clause)),
                    }
                }
                self.visit(body)
            }
            "assignment" | "augmented_assignment" => {
                let mut value = self.field(node, "right");
                if let annotation @ (Expr::Name { .. } | Expr::Attribute(..) | Expr::Any(_)) = self.field(node, "type")
                    && !matches!(value, Expr::Text(..))
                {
                    value = Expr::Any(vec![value, Expr::Instance(Box::new(annotation))]);
                }
                let certain = !self.in_branch && node.kind() == "assignment";
                self.assign(node.child_by_field_name("left")?, value.clone(), node.end_byte(), certain);
                value
            }
            _ => return None,
        })
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "class_definition" | "function_definition" => drop(self.definition(node, Vec::new())),
            "decorated_definition" => {
                let mut parts = children(node);
                let Some(definition) = parts.pop() else { return };
                let decorators = parts.into_iter().map(|decorator| self.visit(decorator)).collect();
                self.definition(definition, decorators);
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "expression_statement" => {
                let is_call = node.named_child(0).is_some_and(|child| child.kind() == "call");
                if let [Expr::Call(call)] = self.parts(node)[..] {
                    self.outline.calls[call].discarded = is_call;
                }
            }
            "return_statement" => {
                let values = self.parts(node);
                self.outline.scopes[self.scope].returns.extend(values);
            }
            "as_pattern" => {
                let value = node.named_child(0).map(|value| self.visit(value)).unwrap_or_default();
                if let Some(target) = node.child_by_field_name("alias").and_then(|alias| alias.named_child(0)) {
                    self.assign(target, value, node.end_byte(), !self.in_branch);
                }
            }
            "for_statement" => {
                let outer = std::mem::replace(&mut self.in_branch, true);
                self.iterate(node, node.child_by_field_name("right").unwrap_or(node).end_byte());
                self.field(node, "body");
                self.field(node, "alternative");
                self.in_branch = outer;
            }
            kind => {
                let outer = self.in_branch;
                self.in_branch |=
                    matches!(kind, "if_statement" | "try_statement" | "while_statement" | "match_statement");
                self.parts(node);
                self.in_branch = outer;
            }
        }
    }

    fn iterate(&mut self, node: Node, from: usize) {
        let values = self.field(node, "right");
        let Some(target) = node.child_by_field_name("left") else { return };
        let targets = if target.kind() == "identifier" { vec![target] } else { children(target) };
        targets.into_iter().for_each(|target| self.assign(target, values.clone(), from, true));
    }

    fn assign(&mut self, target: Node, value: Expr<'a>, from: usize, certain: bool) {
        match (target.kind(), value) {
            ("pattern_list" | "tuple_pattern", value) => {
                let mut values = if let Expr::Any(values) = value { values } else { Vec::new() }.into_iter();
                for target in children(target).into_iter().filter(|target| target.kind() == "identifier") {
                    self.assign(target, values.next().unwrap_or_default(), from, certain);
                }
            }
            (kind, value) => {
                let certain = certain && kind != "subscript";
                let target = self.visit(target);
                self.bind_target(&target, Binding { value, from, certain });
            }
        }
    }

    fn bind_target(&mut self, target: &Expr<'a>, binding: Binding<'a>) {
        match target {
            Expr::Name { name, .. } => self.bind(self.scope, name, binding),
            Expr::Attribute(object, name) if object.last_name() == "self" => {
                let class = self.outline.scopes[self.scope].parent;
                if self.outline.scopes[class].kind == Kind::Class {
                    self.bind(class, name, Binding { certain: false, ..binding });
                }
            }
            _ => {}
        }
    }

    fn bind(&mut self, scope: usize, name: &'a str, binding: Binding<'a>) {
        self.outline.scopes[scope].bindings.entry(name).or_default().push(binding);
    }

    fn call(&mut self, node: Node) -> Expr<'a> {
        let callee = self.field(node, "function");
        let given = match node.child_by_field_name("arguments") {
            Some(list) if list.kind() == "argument_list" => children(list),
            generator => generator.into_iter().collect(),
        };
        let arguments = given.into_iter().map(|argument| match argument.kind() {
            "keyword_argument" => (Some(self.field_source(argument, "name")), self.field(argument, "value")),
            _ => (None, self.visit(argument)),
        });
        let arguments: Vec<_> = arguments.collect();
        if let (Expr::Attribute(list, "append" | "extend"), [(_, value)]) = (&callee, &arguments[..]) {
            self.bind_target(list, Binding { value: value.clone(), from: node.end_byte(), certain: false });
        }
        let index = self.outline.calls.len();
        self.outline.calls.push(Call { callee, arguments, line: line(node), discarded: false });
        self.outline.scopes[self.scope].calls.push(index);
        Expr::Call(index)
    }

    fn definition(&mut self, node: Node, decorators: Vec<Expr<'a>>) -> Expr<'a> {
        let kind = if node.kind() == "class_definition" { Kind::Class } else { Kind::Function };
        let bases = node.child_by_field_name("superclasses").map(|list| self.parts(list)).unwrap_or_default();
        let (name, parent, index) = (self.field_source(node, "name"), self.scope, self.outline.scopes.len());
        self.outline.scopes.push(Scope { kind, name, line: line(node), parent, decorators, bases, ..Scope::default() });
        self.outline.scopes[parent].children.push(index);
        self.bind(parent, name, Binding { value: Expr::Scope(index), from: node.end_byte(), certain: !self.in_branch });
        for parameter in node.child_by_field_name("parameters").map(children).unwrap_or_default() {
            let name = self.source(parameter.named_child(0).unwrap_or(parameter)).trim_start_matches('*');
            let position = self.outline.scopes[index].parameters.len();
            let value = if matches!(name, "self" | "cls") && self.outline.scopes[parent].kind == Kind::Class {
                Expr::Instance(Box::new(Expr::Scope(parent)))
            } else {
                self.outline.scopes[index].parameters.push(name);
                let annotation = Expr::Instance(Box::new(self.field(parameter, "type")));
                Expr::Any(vec![Expr::Parameter(index, position), annotation, self.field(parameter, "value")])
            };
            self.bind(index, name, Binding { value, from: 0, certain: true });
        }
        let outer = std::mem::replace(&mut self.in_branch, false);
        self.scope = index;
        let value = self.field(node, "body");
        self.outline.scopes[index].returns.push(value);
        (self.scope, self.in_branch) = (parent, outer);
        Expr::Scope(index)
    }

    fn import(&mut self, node: Node) {
        let module = self.field_source(node, "module_name");
        if children(node).iter().any(|child| child.kind() == "wildcard_import") {
            self.outline.stars.push(module.into());
        }
        for imported in node.children_by_field_name("name", &mut node.walk()) {
            let (path, name) = match (imported.kind(), self.source(imported)) {
                ("aliased_import", _) => (self.field_source(imported, "name"), self.field_source(imported, "alias")),
                (_, path) if module.is_empty() => (first_part(path), first_part(path)),
                (_, path) => (path, last_part(path)),
            };
            let dot = if module.is_empty() || module.ends_with('.') { "" } else { "." };
            let value = Expr::Import(format!("{module}{dot}{path}"));
            self.bind(self.scope, name, Binding { value, from: node.end_byte(), certain: !self.in_branch });
        }
    }
}
