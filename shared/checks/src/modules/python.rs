//! Reads a Python syntax tree into a [`Module`].

use tree_sitter::Node;

use super::facts::{Binding, Context, Kind, MAX_DEPTH, Module, Receiver, Reference, Root, Step, TOP, Use};
use crate::{
    nodes::{children, descendants, field, field_text, line, listed, mentions, text},
    signature::{Arguments, Need, Parameter, Signature},
};

/// Decorators that leave the way to call a definition as it is.
const TRANSPARENT: &str = "staticmethod classmethod abstractmethod override final cache lru_cache contextmanager \
    asynccontextmanager total_ordering deprecated no_type_check";
const IMPORT_FAILURES: [&str; 2] = ["ImportError", "ModuleNotFoundError"];
const FAILURES: [&str; 3] = ["AttributeError", "NameError", "TypeError"];

pub fn read(root: Node, source: &str) -> Module {
    let open = source.lines().any(writes_globals);
    let mut reader = Reader { source, module: Module { is_python: true, open, ..Module::default() } };
    reader.module.scope(None);
    reader.value(root, Context::default());
    let mut module = reader.module;
    module.has_hook = module.scopes[TOP].names.contains_key("__getattr__");
    let forwards = |one: &Use| {
        let is_in_hook = one.within.is_some_and(|index| module.definitions[index].name == "__getattr__");
        is_in_hook && one.reference.last_name().is_some_and(|name| listed("getattr import_module __import__", name))
    };
    // A hook that is assigned, as lazy loaders do, cannot be read at all.
    let is_assigned = module.has_hook && module.definitions.iter().all(|one| one.name != "__getattr__");
    module.open |= is_assigned || module.uses.iter().any(forwards);
    module
}

struct Reader<'a> {
    source: &'a str,
    module: Module,
}

impl Reader<'_> {
    /// Reads any node, and says what it evaluates to.
    fn value(&mut self, node: Node, mut context: Context) -> Reference {
        context.depth += 1;
        match node.kind() {
            _ if context.depth > MAX_DEPTH => self.module.open = true,
            "none" => return Root::Nothing.into(),
            "identifier" | "attribute" => {
                let reference = self.chain(node, context);
                self.module.record(&reference, line(field(node, "attribute").unwrap_or(node)), None, context);
                return reference;
            }
            "call" => return self.call(node, context),
            "import_statement" | "import_from_statement" => self.import(node, context),
            "future_import_statement" => {}
            "decorated_definition" => {
                let decorators = children(node).into_iter().filter(|child| child.kind() == "decorator");
                let decorators: Vec<Node> = decorators.inspect(|child| drop(self.value(*child, context))).collect();
                let name = |node: &Node| text(*node, self.source).split('(').next()?.rsplit(['.', '@']).next();
                let names: Vec<&str> = decorators.iter().filter_map(name).map(str::trim).collect();
                field(node, "definition").into_iter().for_each(|node| self.definition(node, &names, context));
            }
            "function_definition" | "class_definition" | "lambda" => self.definition(node, &[], context),
            "assignment" => return self.assignment(node, context),
            "keyword_argument" => self.field(node, "value", context),
            "global_statement" => self.bind_all(node, TOP),
            "nonlocal_statement" => self.bind_all(node, self.module.scopes[context.scope].parent.unwrap_or(TOP)),
            "as_pattern_target" | "case_pattern" => self.bind_all(node, context.scope),
            kind => {
                match kind {
                    "for_statement" | "for_in_clause" | "augmented_assignment" | "type_alias_statement" => {
                        field(node, "left")
                            .into_iter()
                            .for_each(|left| self.target(left, Reference::default(), context))
                    }
                    "named_expression" => {
                        field(node, "name").into_iter().for_each(|name| self.bind_all(name, context.scope))
                    }
                    _ => {}
                }
                let (guard, import_guard) = (self.guards(node, &FAILURES), self.guards(node, &IMPORT_FAILURES));
                for child in children(node) {
                    let is_inside = kind != "try_statement" || child.kind() == "block";
                    let guarded = context.guarded || guard && is_inside;
                    let imports_guarded = context.imports_guarded || import_guard && is_inside;
                    self.value(child, Context { guarded, imports_guarded, ..context });
                }
            }
        }
        Reference::default()
    }

    fn field(&mut self, node: Node, name: &'static str, context: Context) {
        field(node, name).map(|child| self.value(child, context));
    }

    /// Whether the statement expects what is in it to be missing or to fail.
    fn guards(&self, node: Node, failures: &[&str]) -> bool {
        let head = |node: Node| text(node, self.source).split(":\n").next().unwrap_or_default().as_bytes();
        let names = |node: Node, names: &[&str]| names.iter().any(|name| mentions(head(node), name));
        match node.kind() {
            "try_statement" => {
                children(node).into_iter().any(|child| child.kind() == "except_clause" && names(child, failures))
            }
            "with_statement" => names(node, failures),
            "if_statement" => {
                let asks = field_text(node, "condition", self.source);
                !asks.contains("hasattr(self")
                    && ["hasattr", "find_spec", "version_info", "PY2"].iter().any(|word| asks.contains(word))
            }
            _ => false,
        }
    }

    fn chain(&mut self, node: Node, context: Context) -> Reference {
        match (node.kind(), field(node, "object")) {
            ("identifier", _) => Root::Name { scope: context.scope, name: text(node, self.source).into() }.into(),
            ("attribute", Some(object)) if context.depth < MAX_DEPTH => {
                let object = self.chain(object, Context { depth: context.depth + 1, ..context });
                object.member(field_text(node, "attribute", self.source))
            }
            _ => self.value(node, context),
        }
    }

    fn call(&mut self, node: Node, context: Context) -> Reference {
        let (Some(function), Some(list)) = (field(node, "function"), field(node, "arguments")) else {
            return Reference::default();
        };
        if let (Some(class), "super()") = (context.class, text(node, self.source)) {
            return Root::Base(class).into();
        }
        let callee = self.chain(function, context);
        let mut arguments = Arguments::default();
        for argument in if list.kind() == "argument_list" { children(list) } else { vec![list] } {
            match argument.kind() {
                "list_splat" | "parenthesized_list_splat" => arguments.more_positions = true,
                "dictionary_splat" => arguments.more_names = true,
                "keyword_argument" => arguments.named.push(field_text(argument, "name", self.source).into()),
                "identifier" => arguments.positional.push(text(argument, self.source).into()),
                _ => arguments.positional.push(String::new()),
            }
        }
        let at = line(field(function, "attribute").unwrap_or(function));
        self.module.record(&callee, at, Some(arguments), context);
        let guarded = context.guarded
            || callee.last_name().is_some_and(|name| name.starts_with("assertRaises") || name == "raises");
        self.value(list, Context { guarded, ..context });
        callee.instance()
    }

    fn import(&mut self, node: Node, mut context: Context) {
        context.guarded |= context.imports_guarded;
        let from =
            field(node, "module_name").map(|module| Reference::from(Root::Module(text(module, self.source).into())));
        if let Some(from) =
            from.as_ref().filter(|_| children(node).iter().any(|child| child.kind() == "wildcard_import"))
        {
            self.module.record(from, line(node), None, context);
            self.module.stars.push(Binding { line: line(node), value: from.clone() });
        }
        for item in node.children_by_field_name("name", &mut node.walk()) {
            let (name, alias) = (text(field(item, "name").unwrap_or(item), self.source), field(item, "alias"));
            let imported = from.clone().map_or_else(|| Root::Module(name.into()).into(), |from| from.member(name));
            self.module.record(&imported, line(item), None, context);
            let (local, value) = match (alias, name.split_once('.')) {
                (Some(alias), _) => (text(alias, self.source), imported),
                (None, Some((package, _))) => (package, Root::Module(package.into()).into()),
                (None, None) => (name, imported),
            };
            self.module.bind(context.scope, local, line(item), value);
        }
    }

    fn assignment(&mut self, node: Node, context: Context) -> Reference {
        let mut value = field(node, "right").map_or(Root::Nothing.into(), |right| self.value(right, context));
        if let Some(annotation) = field(node, "type") {
            self.value(annotation, context);
            if value.steps.last() != Some(&Step::Instance)
                && self.annotated(annotation, context.scope).root != Root::Unknown
            {
                value = self.annotated(annotation, context.scope);
            }
        }
        // A function stored in a class becomes a method, and takes one argument more than it seems to.
        let is_plain = value.steps.last() == Some(&Step::Instance) || value.root == Root::Nothing;
        let stored = if self.owner(context).is_some() && !is_plain { Reference::default() } else { value.clone() };
        field(node, "left").into_iter().for_each(|left| self.target(left, stored.clone(), context));
        value
    }

    /// An instance of the one class that an annotation names.
    fn annotated(&self, annotation: Node, scope: usize) -> Reference {
        let written = text(annotation, self.source).trim_matches(['"', '\'']).trim_end_matches(" | None");
        let written = written.strip_prefix("Optional[").and_then(|inner| inner.strip_suffix(']')).unwrap_or(written);
        let mut names = written.split('.');
        match names.next() {
            Some(name) if written.chars().all(|c| c.is_alphanumeric() || "._".contains(c)) => {
                names.fold(Root::Name { scope, name: name.into() }.into(), Reference::member).instance()
            }
            _ => Reference::default(),
        }
    }

    fn target(&mut self, node: Node, value: Reference, context: Context) {
        match node.kind() {
            "identifier" => self.module.bind(context.scope, text(node, self.source), line(node), value),
            "attribute" => match context.class.filter(|_| field_text(node, "object", self.source) == "self") {
                Some(class) => {
                    let members = self.module.definitions[class].members;
                    self.module.bind(members, field_text(node, "attribute", self.source), line(node), value);
                }
                None => self.field(node, "object", context),
            },
            "subscript" => drop(self.value(node, context)),
            _ if context.depth < MAX_DEPTH => children(node).into_iter().for_each(|child| {
                self.target(child, Reference::default(), Context { depth: context.depth + 1, ..context })
            }),
            _ => {}
        }
    }

    fn bind_all(&mut self, node: Node, scope: usize) {
        for name in descendants(node).filter(|node| node.kind() == "identifier") {
            self.module.bind(scope, text(name, self.source), line(name), Reference::default());
        }
    }

    /// The class in whose very body the reader stands.
    fn owner(&self, context: Context) -> Option<usize> {
        context.class.filter(|class| self.module.definitions[*class].members == context.scope)
    }

    fn definition(&mut self, node: Node, decorators: &[&str], context: Context) {
        let name = field_text(node, "name", self.source);
        if decorators.contains(&"overload") {
            return self.module.bind(context.scope, name, line(node), Root::Nothing.into());
        }
        let owner = self.owner(context);
        // What is inside a class's definitions does not see the class's own names.
        let outside = if owner.is_some() { self.module.scopes[context.scope].parent } else { Some(context.scope) };
        let mut altered = decorators.iter().any(|decorator| !listed(TRANSPARENT, decorator));
        let (index, inner) = if node.kind() == "class_definition" {
            let bases = field(node, "superclasses").map(children).unwrap_or_default().into_iter();
            let bases: Vec<Node> = bases.filter(|base| !is_inert_base(text(*base, self.source))).collect();
            altered |= bases.iter().any(|base| base.kind() == "keyword_argument");
            let bases =
                bases.into_iter().map(|base| self.value(field(base, "value").unwrap_or(base), context)).collect();
            let index = self.module.define(name, line(node), Kind::Class { bases }, context);
            let scope = self.module.definitions[index].members;
            self.module.scopes[scope].parent = outside;
            (index, Context { scope, class: Some(index), ..context })
        } else {
            let receiver = match owner {
                _ if decorators.contains(&"staticmethod") => Receiver::None,
                Some(_) if decorators.contains(&"classmethod") || name == "__new__" => Receiver::Class,
                Some(_) => Receiver::Instance,
                None => Receiver::None,
            };
            let first = owner.map(|class| Reference::from(Root::Definition(class)));
            let first = match receiver {
                Receiver::Instance if !altered || decorators == ["property"] => first.map(Reference::instance),
                Receiver::Class => first,
                _ => None,
            };
            let scope = self.module.scope(outside);
            let signature = self.parameters(field(node, "parameters"), first, scope, context);
            let last_line = field(node, "parameters").unwrap_or(node).end_position().row as u32 + 1;
            self.field(node, "return_type", context);
            let index =
                self.module.define(name, line(node), Kind::Function { signature, receiver, last_line }, context);
            (index, Context { scope, ..context })
        };
        self.module.definitions[index].altered = altered;
        if !name.is_empty() {
            self.module.bind(context.scope, name, line(node), Root::Definition(index).into());
        }
        self.field(node, "body", Context { within: Some(index), ..inner });
    }

    fn parameters(
        &mut self,
        list: Option<Node>,
        mut first: Option<Reference>,
        scope: usize,
        context: Context,
    ) -> Signature {
        let (mut signature, mut by_position) = (Signature::default(), true);
        for node in list.map(children).unwrap_or_default() {
            let core = field(node, "name")
                .or(node.named_child(0).filter(|_| node.kind() == "typed_parameter"))
                .unwrap_or(node);
            let (name, receiver) = (text(core, self.source), first.take());
            self.field(node, "value", context);
            self.field(node, "type", context);
            match core.kind() {
                "identifier" => {
                    let need = if field(node, "value").is_some() { Need::Optional } else { Need::Required };
                    signature.parameters.push(Parameter { name: name.into(), need, by_position, by_name: true });
                    let annotated = field(node, "type").map(|annotation| self.annotated(annotation, context.scope));
                    self.module.bind(scope, name, line(node), receiver.or(annotated).unwrap_or_default());
                    continue;
                }
                "positional_separator" => signature.parameters.iter_mut().for_each(|one| one.by_name = false),
                "keyword_separator" => by_position = false,
                "dictionary_splat_pattern" => signature.more_names = true,
                _ => (signature.more_positions, by_position) = (true, false),
            }
            self.bind_all(core, scope);
        }
        signature
    }
}

/// A base that adds no members and leaves construction alone.
fn is_inert_base(base: &str) -> bool {
    let name = base.split('[').next().and_then(|name| name.rsplit(['.', '=']).next()).unwrap_or_default();
    listed("object ABC ABCMeta Generic Protocol", name)
}

fn writes_globals(line: &str) -> bool {
    let only_reads = |rest: &str| rest.starts_with(".get(") || rest.starts_with(['[', ':']) && !rest.contains("] =");
    line.split_once("globals()").is_some_and(|(_, rest)| !only_reads(rest))
        || line.contains("sys.modules[__name__]")
        || line.trim_start().starts_with("exec(")
}
