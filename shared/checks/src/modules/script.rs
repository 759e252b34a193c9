//! Reads a JavaScript or TypeScript syntax tree into a [`Module`], with ES or CommonJS imports.

use tree_sitter::Node;

use super::{
    facts::{Binding, Context, Kind, MAX_DEPTH, Module, Receiver, Reference, Root, Step, TOP},
    script_parameters::{arguments, signature},
};
use crate::nodes::{children, field, field_text, has_token, line, text};

/// Marks a class's static members apart from those of its instances.
pub const STATIC: &str = "static ";

pub fn read(root: Node, source: &str, path: &str) -> Module {
    let typed = crate::paths::is_typescript(path);
    let mut reader = Reader { source, typed, module: Module::default(), function: TOP, writes: Vec::new() };
    reader.module.scope(None);
    reader.module.exports = reader.module.scope(None);
    reader.value(root, Context::default());
    for (target, binding) in std::mem::take(&mut reader.writes) {
        reader.write(target, binding);
    }
    // A declaration file exports all that it declares, unless it says otherwise.
    if path.contains(".d.") && !source.contains("export {}") {
        let Module { scopes, exports, .. } = &mut reader.module;
        for (name, bindings) in scopes[TOP].names.clone() {
            scopes[*exports].names.entry(name).or_insert(bindings);
        }
    }
    reader.module
}

struct Reader<'a> {
    source: &'a str,
    typed: bool,
    module: Module,
    /// The scope that a `var` belongs to.
    function: usize,
    /// Assignments, which wait until every declaration has been seen.
    writes: Vec<(Reference, Binding)>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, node: Node, context: Context) -> Reference {
        self.named_value(node, "", context)
    }

    /// Reads any node, and says what it evaluates to. A function, class or object in it gets `name`.
    fn named_value(&mut self, node: Node, name: &str, mut context: Context) -> Reference {
        context.depth += 1;
        let source = self.source;
        let own_name = || field_text(node, "name", source);
        match node.kind() {
            _ if context.depth > MAX_DEPTH => self.module.open = true,
            "null" | "undefined" => return Root::Nothing.into(),
            "identifier"
            | "shorthand_property_identifier"
            | "member_expression"
            | "nested_type_identifier"
            | "this" => {
                let reference = self.chain(node, context);
                self.module.open |= self.is_exports(node);
                // Reading a property that is not there is how JavaScript asks whether it is.
                let guarded = context.guarded || !self.typed && !reference.steps.is_empty();
                self.module.record(&reference, line(node), None, Context { guarded, ..context });
                return reference;
            }
            "call_expression" | "new_expression" => return self.call(node, context),
            "parenthesized_expression" | "await_expression" | "non_null_expression" | "satisfies_expression" => {
                let values: Vec<_> =
                    children(node).into_iter().map(|child| self.named_value(child, name, context)).collect();
                return values.into_iter().next().unwrap_or_default();
            }
            "function_declaration"
            | "generator_function_declaration"
            | "class_declaration"
            | "abstract_class_declaration" => {
                let value = self.definition(node, own_name(), context);
                self.module.bind(context.scope, own_name(), line(node), value.clone());
                return value;
            }
            "function_expression"
            | "generator_function"
            | "arrow_function"
            | "class"
            | "object"
            | "method_definition" => {
                return self.definition(node, if name.is_empty() { own_name() } else { name }, context);
            }
            "function_signature" => self.module.bind(context.scope, own_name(), line(node), Reference::default()),
            "import_statement" => self.import(node, context),
            "export_statement" => self.export(node, context),
            "lexical_declaration" | "variable_declaration" | "using_declaration" => {
                let scope = if node.kind() == "variable_declaration" { self.function } else { context.scope };
                for declarator in children(node) {
                    let Some(pattern) = field(declarator, "name") else { continue };
                    let name = if pattern.kind() == "identifier" { text(pattern, self.source) } else { "" };
                    let value = field(declarator, "value").map(|value| self.named_value(value, name, context));
                    // A declared type, not the value, says how a function may be called.
                    let value = self.annotated(declarator, context).or(value).unwrap_or(Root::Nothing.into());
                    self.pattern(pattern, value, scope, context);
                }
            }
            "assignment_expression" => return self.assignment(node, context),
            kind => self.statement(node, kind, context),
        }
        Reference::default()
    }

    fn statement(&mut self, node: Node, kind: &str, mut context: Context) {
        match kind {
            "interface_declaration" | "type_alias_declaration" | "enum_declaration" | "internal_module" | "module" => {
                let name = field_text(node, "name", self.source);
                self.module.bind(
                    context.scope,
                    name.split('.').next().unwrap_or(name),
                    line(node),
                    Root::Nothing.into(),
                )
            }
            "statement_block" | "switch_body" | "for_statement" | "for_in_statement" | "catch_clause" => {
                context.scope = self.module.scope(Some(context.scope));
                if let Some(pattern) = field(node, "left").or(field(node, "parameter")) {
                    let scope = if has_token(node, "var") { self.function } else { context.scope };
                    self.pattern(pattern, Reference::default(), scope, context);
                }
            }
            _ => {}
        }
        let imports = |body: &Node| ["require(", "import("].iter().any(|call| text(*body, self.source).contains(call));
        let tried = (kind == "try_statement").then(|| field(node, "body").filter(imports)).flatten();
        context.guarded |= field_text(node, "operator", self.source) == "typeof";
        for child in children(node) {
            self.value(child, Context { guarded: context.guarded || Some(child) == tried, ..context });
        }
    }

    fn is_exports(&self, node: Node) -> bool {
        ["exports", "module.exports"].contains(&text(node, self.source))
    }

    fn chain(&mut self, node: Node, context: Context) -> Reference {
        let object = field(node, "object").or(field(node, "module"));
        match (node.kind(), object, context.class) {
            ("identifier" | "shorthand_property_identifier" | "type_identifier", ..) => {
                Root::Name { scope: context.scope, name: text(node, self.source).into() }.into()
            }
            ("this", _, class) => {
                class.map(|class| Reference::from(Root::Definition(class)).instance()).unwrap_or_default()
            }
            ("super", _, class) => class.map(Root::Base).unwrap_or_default().into(),
            ("member_expression" | "nested_type_identifier", Some(object), _) if context.depth < MAX_DEPTH => {
                let name = field(node, "property").or(field(node, "name")).map_or("", |name| text(name, self.source));
                self.chain(object, Context { depth: context.depth + 1, ..context }).member(name)
            }
            _ => self.value(node, context),
        }
    }

    fn call(&mut self, node: Node, mut context: Context) -> Reference {
        let Some(function) = field(node, "function").or(field(node, "constructor")) else {
            return Reference::default();
        };
        let (written, list) = (text(function, self.source), field(node, "arguments"));
        let first = list.and_then(|list| children(list).into_iter().next());
        if let Some(specifier) =
            first.filter(|first| first.kind() == "string" && ["require", "import"].contains(&written))
        {
            let module = self.module_of(specifier, context);
            let is_promise =
                written == "import" && node.parent().is_none_or(|parent| parent.kind() != "await_expression");
            return if is_promise { Reference::default() } else { module };
        }
        let mut callee = self.chain(function, context);
        if function.kind() == "super" {
            callee = callee.member("constructor");
        }
        let call = list.map_or(Some(Default::default()), |list| arguments(list, self.source));
        let guarded = context.guarded || field(node, "optional_chain").is_some() || has_token(node, "?.");
        self.module.record(
            &callee,
            line(field(function, "property").unwrap_or(function)),
            call,
            Context { guarded, ..context },
        );
        if let Some(target) = first.filter(|first| written.starts_with("Object.") && first.kind() == "identifier") {
            let target = self.chain(target, context).member("");
            self.writes.push((target, Binding { line: line(node), value: Reference::default() }));
        }
        let expects_failure = ["throws", "throwsAsync", "rejects", "expectError", "toThrow", "toThrowError", "throw"];
        context.guarded |= callee.last_name().is_some_and(|name| expects_failure.contains(&name))
            || written == "expect" && first.is_some_and(|first| first.kind() == "arrow_function");
        list.map(|list| self.value(list, context));
        if node.kind() == "new_expression" { callee.instance() } else { Reference::default() }
    }

    fn module_of(&mut self, specifier: Node, context: Context) -> Reference {
        let module = Root::Module(self.unquoted(specifier).into()).into();
        self.module.record(&module, line(specifier), None, context);
        module
    }

    fn unquoted(&self, node: Node) -> &'a str {
        text(node, self.source).trim_matches(['"', '\''])
    }

    fn import(&mut self, node: Node, context: Context) {
        let clause = children(node).into_iter().find(|child| child.kind().ends_with("_clause"));
        let Some(specifier) = field(node, "source").or(clause.and_then(|clause| field(clause, "source"))) else {
            return;
        };
        let module = self.module_of(specifier, context);
        for part in clause.map(children).unwrap_or_default() {
            for item in if part.kind() == "identifier" { vec![part] } else { children(part) } {
                let value = match (field(item, "name"), part.kind()) {
                    (Some(name), _) => module.clone().member(self.unquoted(name)),
                    (None, "identifier") if field(node, "source").is_some() => module.clone().member("default"),
                    _ => module.clone(),
                };
                self.module.record(&value, line(item), None, context);
                let local = field(item, "alias").or(field(item, "name")).unwrap_or(item);
                self.module.bind(context.scope, text(local, self.source), line(item), value);
            }
        }
    }

    fn export(&mut self, node: Node, context: Context) {
        // What a namespace exports is not the module's.
        let exports = if context.scope == TOP { self.module.exports } else { self.module.scope(None) };
        let local = |name: &str| Reference::from(Root::Name { scope: context.scope, name: name.into() });
        let from = field(node, "source").map(|specifier| self.module_of(specifier, context));
        let parts = children(node);
        if let Some(inner) = field(node, "declaration").or(field(node, "value")) {
            let is_default = has_token(node, "default");
            let value = self.named_value(inner, if is_default { "default" } else { "" }, context);
            if is_default {
                return self.module.bind(exports, "default", line(inner), value);
            }
            for name in declared_names(inner) {
                self.module.bind(exports, text(name, self.source), line(name), local(text(name, self.source)));
            }
        } else if let Some(clause) = parts.iter().find(|part| part.kind() == "export_clause") {
            for item in children(*clause) {
                let name = field(item, "name").map_or("", |name| self.unquoted(name));
                let value = from.clone().map_or_else(|| local(name), |from| from.member(name));
                self.module.record(&value, line(item), None, context);
                self.module.bind(
                    exports,
                    field(item, "alias").map_or(name, |alias| self.unquoted(alias)),
                    line(item),
                    value,
                );
            }
        } else if let Some(value) = from {
            match parts.iter().find(|part| part.kind() == "namespace_export").and_then(|part| part.named_child(0)) {
                Some(name) => self.module.bind(exports, self.unquoted(name), line(node), value),
                None => self.module.stars.push(Binding { line: line(node), value }),
            }
        } else if has_token(node, "=") {
            self.module.whole.push(Binding { line: line(node), value: Reference::default() });
        }
    }

    fn assignment(&mut self, node: Node, context: Context) -> Reference {
        let (Some(left), Some(right)) = (field(node, "left"), field(node, "right")) else {
            return Reference::default();
        };
        let written = text(left, self.source);
        let name = written.trim_start_matches("module.").trim_start_matches("exports.").trim_start_matches("this.");
        let value = self.named_value(right, &name.replace(".prototype.", "."), context);
        let binding = Binding { line: line(left), value: value.clone() };
        if written == "module.exports" {
            self.module.is_commonjs = true;
            self.module.whole.push(binding);
        } else if field(left, "object").is_some_and(|object| self.is_exports(object))
            && left.kind() == "member_expression"
        {
            self.module.is_commonjs = true;
            self.module.bind(
                self.module.exports,
                field_text(left, "property", self.source),
                binding.line,
                binding.value,
            );
        } else if left.kind().ends_with("_pattern") {
            self.pattern(left, Reference::default(), context.scope, context);
        } else {
            let target = match field(left, "object").filter(|_| left.kind() == "subscript_expression") {
                Some(object) => self.value(object, context).member(""),
                None => self.chain(left, context),
            };
            self.writes.push((target, binding));
        }
        value
    }

    /// A member with an empty name stands for any.
    fn write(&mut self, target: Reference, Binding { line, value }: Binding) {
        let definition = self.module.local_definition(&target.root);
        match (&target.root, &target.steps[..], definition) {
            (Root::Name { scope, name }, [], _) => {
                self.module.bind(self.module.scope_of(*scope, name).unwrap_or(TOP), name, line, value)
            }
            (_, [.., Step::Member(name)], Some(index)) if name.is_empty() => {
                let members = self.module.definitions[index].members;
                self.module.bind(members, "", line, Reference::default());
            }
            (_, [before @ .., Step::Member(name)], Some(index)) => {
                let definition = &self.module.definitions[index];
                let prefix = match before {
                    [] if !matches!(definition.kind, Kind::Object) => STATIC,
                    [] | [Step::Instance] => "",
                    [Step::Member(prototype)] if prototype == "prototype" => "",
                    _ => return,
                };
                self.module.bind(definition.members, &format!("{prefix}{name}"), line, value);
            }
            _ => {}
        }
    }

    /// An instance of the class that a node's type names; an unknown value for any other type.
    fn annotated(&mut self, node: Node, context: Context) -> Option<Reference> {
        let named = field(node, "type")?.named_child(0)?;
        self.value(named, context);
        let named = field(named, "name").filter(|_| named.kind() == "generic_type").unwrap_or(named);
        Some(if named.kind().ends_with("type_identifier") {
            self.chain(named, context).instance()
        } else {
            Reference::default()
        })
    }

    fn pattern(&mut self, node: Node, value: Reference, scope: usize, mut context: Context) {
        context.depth += 1;
        match node.kind() {
            _ if context.depth > MAX_DEPTH => {}
            "identifier" | "shorthand_property_identifier_pattern" => {
                self.module.bind(scope, text(node, self.source), line(node), value)
            }
            "object_pattern" => {
                for item in children(node) {
                    let key = field(item, "key").unwrap_or(item);
                    let is_plain = key.kind().contains("property_identifier");
                    let member =
                        if is_plain { value.clone().member(text(key, self.source)) } else { Reference::default() };
                    self.module.record(&member, line(item), None, context);
                    self.pattern(field(item, "value").unwrap_or(item), member, scope, context);
                }
            }
            "required_parameter" | "optional_parameter" => {
                let value = self.annotated(node, context).unwrap_or_default();
                let Some(pattern) = field(node, "pattern") else { return };
                let is_field = has_token(node, "accessibility_modifier") || has_token(node, "readonly");
                if let Some(class) = context.class.filter(|_| is_field) {
                    self.pattern(pattern, value.clone(), self.module.definitions[class].members, context);
                }
                field(node, "value").map(|default| self.value(default, context));
                self.pattern(pattern, value, scope, context);
            }
            _ => {
                for child in children(node) {
                    match field(node, "right") {
                        Some(default) if default == child => drop(self.value(child, context)),
                        _ => self.pattern(child, Reference::default(), scope, context),
                    }
                }
            }
        }
    }

    fn definition(&mut self, node: Node, name: &str, context: Context) -> Reference {
        let kind = match node.kind() {
            "object" => Kind::Object,
            kind if kind.contains("class") => {
                let heritage = children(node).into_iter().find(|child| child.kind() == "class_heritage");
                let base = heritage
                    .and_then(|heritage| heritage.named_child(0))
                    .filter(|base| base.kind() != "implements_clause");
                Kind::Class {
                    bases: base
                        .map(|base| self.value(field(base, "value").unwrap_or(base), context))
                        .into_iter()
                        .collect(),
                }
            }
            _ => {
                let last_line = field(node, "parameters").map_or(line(node), |list| list.end_position().row as u32 + 1);
                Kind::Function {
                    signature: signature(node, self.source, self.typed),
                    receiver: Receiver::None,
                    last_line,
                }
            }
        };
        let is_function = matches!(kind, Kind::Function { .. });
        let index = self.module.define(name, line(field(node, "name").unwrap_or(node)), kind, context);
        self.module.definitions[index].altered = field(node, "decorator").is_some()
            || node.kind() == "method_definition"
                && node.prev_named_sibling().is_some_and(|before| before.kind() == "decorator");
        let value = Reference::from(Root::Definition(index));
        let mut inner = Context { within: Some(index), ..context };
        if !is_function {
            self.members(node, index, inner);
            return value;
        }
        inner.scope = self.module.scope(Some(context.scope));
        if !["arrow_function", "method_definition"].contains(&node.kind()) {
            inner.class = None;
            if !node.kind().ends_with("declaration") {
                field(node, "name").into_iter().for_each(|name| self.pattern(name, value.clone(), inner.scope, inner));
            }
        }
        let outer = std::mem::replace(&mut self.function, inner.scope);
        let parameters = field(node, "parameters").or(field(node, "parameter"));
        parameters.into_iter().for_each(|list| self.pattern(list, Reference::default(), inner.scope, inner));
        field(node, "body").map(|body| self.value(body, inner));
        self.function = outer;
        value
    }

    fn members(&mut self, node: Node, index: usize, context: Context) {
        let members = self.module.definitions[index].members;
        for member in children(field(node, "body").unwrap_or(node)) {
            let is_static = has_token(member, "static") || member.kind() == "class_static_block";
            let is_method = member.kind() == "method_definition";
            let class =
                if node.kind() == "object" && !is_method { context.class } else { (!is_static).then_some(index) };
            let context = Context { class, ..context };
            let key = ["key", "name", "property"].into_iter().find_map(|name| field(member, name)).unwrap_or(member);
            let is_plain = key.kind().contains("property_identifier") || key.kind() == "string";
            let name =
                format!("{}{}", if is_static { STATIC } else { "" }, if is_plain { self.unquoted(key) } else { "" });
            let value = match field(member, "value") {
                Some(value) => self.named_value(value, &name, context),
                None if member.kind().contains("field_definition") => Root::Nothing.into(),
                None => self.named_value(member, &name, context),
            };
            let is_accessor = has_token(member, "get") || has_token(member, "set");
            let value =
                self.annotated(member, context).unwrap_or(if is_accessor { Reference::default() } else { value });
            self.module.bind(members, &name, line(key), value);
        }
    }
}

/// The identifiers that a declaration binds.
fn declared_names(node: Node) -> Vec<Node> {
    let (mut names, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        let inner = ["name", "left"].into_iter().find_map(|name| field(node, name));
        match inner.or(field(node, "value").filter(|_| node.kind() == "pair_pattern")) {
            Some(inner) => pending.push(inner),
            None if node.named_child_count() == 0 => names.push(node),
            None => pending.extend(children(node)),
        }
    }
    names
}
