//! Reads a Ruby syntax tree into [`Facts`].

use std::{collections::HashMap, sync::Arc};

use shadow_code::Source;
use tree_sitter::Node;

use super::facts::{Constant, Facts, Method, Path, Receiver, Reference, Send};
use crate::{
    nodes::{children, descendants, field, field_text, line, listed, text},
    signature::{Arguments, Need, Parameter, Signature},
};

/// A tree nested deeper than this is not read.
const MAX_DEPTH: usize = 200;
const DEFINERS: &str = "attr attr_reader attr_writer attr_accessor alias_method define_method define_singleton_method \
    delegate def_delegator def_delegators let let! subject scope cattr_accessor mattr_accessor class_attribute set";
/// In their blocks `self` is something else.
const REBINDERS: &str = "instance_eval instance_exec class_eval class_exec module_eval module_exec new define included \
    class_methods define_method refine configure";

pub fn read(root: Node, source: &Source) -> Facts {
    let says = |words: &[&str]| root.has_error() || words.iter().any(|word| source.text.contains(word));
    let facts = Facts {
        path: source.path.clone(),
        makes_constants: says(&["const_set", "const_missing"]),
        makes_methods: says(&["method_missing", "define_method", "class_eval", "module_eval"]),
        ..Facts::default()
    };
    let mut reader = Reader { source: &source.text, facts, variables: HashMap::new() };
    reader.visit(root, &Context { is_instance: true, ..Context::default() });
    reader.facts
}

#[derive(Clone, Default)]
struct Context {
    nesting: Arc<[String]>,
    /// `self` is an instance, not the class or module.
    is_instance: bool,
    /// Inside `class << self`.
    is_singleton: bool,
    /// After a bare `module_function`, or with `extend self`.
    shares_methods: bool,
    /// `self` is not known.
    is_rebound: bool,
    /// A `def` here may belong to anything.
    in_block: bool,
    /// The code is ready for a name to be missing or a call to fail.
    guarded: bool,
    method: String,
    depth: usize,
}

impl Context {
    fn owner(&self) -> String {
        self.nesting.first().cloned().unwrap_or_default()
    }
}

struct Reader<'a> {
    source: &'a str,
    facts: Facts,
    /// The local variables in sight, and what each holds.
    variables: HashMap<&'a str, Receiver>,
}

impl<'a> Reader<'a> {
    fn visit(&mut self, node: Node, context: &Context) {
        let mut context = Context { depth: context.depth + 1, ..context.clone() };
        match node.kind() {
            _ if context.depth > MAX_DEPTH => (self.facts.makes_constants, self.facts.makes_methods) = (true, true),
            "class" | "module" => self.namespace(node, context),
            "singleton_class" => {
                let is_own = field_text(node, "value", self.source) == "self";
                self.all(
                    field(node, "body"),
                    &Context {
                        is_singleton: true,
                        in_block: !is_own || context.in_block,
                        is_rebound: !is_own,
                        ..context
                    },
                );
            }
            "method" | "singleton_method" => self.method(node, context),
            "alias" => self.unread_method(field_text(node, "name", self.source), node, &context),
            "constant" | "scope_resolution" => {
                self.all(field(node, "scope"), &context);
                let reference = self.path(node, &context).filter(|_| !context.guarded);
                self.facts.references.extend(reference.map(|path| Reference { path, line: line(node) }));
            }
            "call" => self.call(node, context),
            "identifier" if !self.variables.contains_key(text(node, self.source)) => {
                self.send(self.own(&context), text(node, self.source), Arguments::default(), node, &context)
            }
            "assignment" | "operator_assignment" => self.assignment(node, &context),
            "block_parameters" | "lambda_parameters" | "exception_variable" | "left_assignment_list" => {
                self.declare(node)
            }
            kind => {
                if ["for", "in_clause", "match_pattern", "test_pattern"].contains(&kind) {
                    field(node, "pattern").into_iter().for_each(|pattern| self.declare(pattern));
                }
                let inner = children(node);
                let rescues = |child: &Node| {
                    let rescued = field_text(*child, "exceptions", self.source);
                    child.kind() == "rescue"
                        && !rescued.contains("StandardError")
                        && ["LoadError", "NameError", "NoMethodError"].iter().any(|name| rescued.contains(name))
                };
                let asks = field_text(node, "condition", self.source);
                context.guarded |= inner.iter().any(rescues)
                    || ["defined?", "respond_to?", "RUBY_", ".arity"].iter().any(|word| asks.contains(word))
                    || kind == "unary" && field_text(node, "operator", self.source) == "defined?"
                    || kind == "binary" && field_text(node, "left", self.source).contains("defined?");
                for child in inner {
                    context.shares_methods |= text(child, self.source) == "module_function";
                    self.visit(child, &context);
                }
            }
        }
    }

    fn all(&mut self, node: Option<Node>, context: &Context) {
        node.into_iter().for_each(|node| self.visit(node, context));
    }

    fn declare(&mut self, node: Node) {
        let names = descendants(node).filter(|node| node.kind() == "identifier");
        self.variables.extend(names.map(|name| (text(name, self.source), Receiver::Unknown)));
    }

    fn path(&self, node: Node, context: &Context) -> Option<Path> {
        let written = text(node, self.source);
        let is_constant = ["constant", "scope_resolution"].contains(&node.kind())
            && written
                .split("::")
                .all(|part| part.is_empty() || part.starts_with(char::is_uppercase) && !part.contains(['.', '(']));
        is_constant.then(|| Path { written: written.into(), nesting: context.nesting.clone() })
    }

    /// Records a constant's definition, and gives its full name.
    fn constant(&mut self, name: Node, is_original: bool, context: &Context) -> String {
        let written = text(name, self.source);
        // In `module Rack; class Rack::Lint`, the second `Rack` is the first.
        let is_full = context.nesting.last().is_none_or(|top| written.starts_with(&format!("{top}::")));
        let full = match written.strip_prefix("::") {
            Some(absolute) => absolute.into(),
            None if is_full => written.into(),
            None => format!("{}::{written}", context.owner()),
        };
        self.all(field(name, "scope"), context);
        self.facts.constants.push(Constant { name: full.clone(), line: line(name), is_original });
        full
    }

    fn namespace(&mut self, node: Node, context: Context) {
        let Some(name) = field(node, "name") else { return };
        let parent = field(node, "superclass").and_then(|clause| clause.named_child(0));
        let name = self.constant(name, parent.is_some(), &context);
        if let Some(parent) = parent {
            let unknown = Path { written: "?".into(), nesting: Arc::default() };
            self.facts.ancestors.push((name.clone(), self.path(parent, &context).unwrap_or(unknown)));
            self.visit(parent, &context);
        }
        let body = field(node, "body");
        let shares_methods =
            body.map(children).unwrap_or_default().iter().any(|one| text(*one, self.source) == "extend self");
        let nesting = [name].into_iter().chain(context.nesting.iter().cloned()).collect();
        let outer = std::mem::take(&mut self.variables);
        self.all(
            body,
            &Context { nesting, shares_methods, guarded: context.guarded, depth: context.depth, ..Context::default() },
        );
        self.variables = outer;
    }

    fn method(&mut self, node: Node, context: Context) {
        let (name, object) = (field_text(node, "name", self.source), field_text(node, "object", self.source));
        let on_owner = context.is_singleton || !object.is_empty();
        let is_placed = !context.in_block && (["", "self"].contains(&object) || context.owner().ends_with(object));
        let parameters = field(node, "parameters");
        let around = (!is_placed && object.is_empty()).then(|| node.parent()?.parent()).flatten();
        let block = around
            .filter(|block| block.kind() == "do_block")
            .map(|block| line(block)..=block.end_position().row as u32 + 1);
        self.facts.methods.push(Method {
            owner: if is_placed { context.owner() } else { "?".into() },
            name: name.into(),
            on_instance: !on_owner,
            on_owner: on_owner || context.shares_methods,
            line: line(node),
            last_line: parameters.map_or(line(node), |list| list.end_position().row as u32 + 1),
            signature: (is_placed || block.is_some()).then(|| signature(parameters, self.source)),
            block,
            calls_super: crate::nodes::mentions(text(node, self.source).as_bytes(), "super"),
        });
        let outer = std::mem::take(&mut self.variables);
        let context =
            Context { is_instance: !on_owner, is_rebound: !is_placed, in_block: true, method: name.into(), ..context };
        for parameter in parameters.map(children).unwrap_or_default() {
            self.declare(field(parameter, "name").unwrap_or(parameter));
            self.all(field(parameter, "value"), &context);
        }
        self.all(field(node, "body"), &context);
        self.variables = outer;
    }

    fn unread_method(&mut self, name: &str, node: Node, context: &Context) {
        let (owner, name, line) = (context.owner(), name.trim_matches([':', '"', '\'']).into(), line(node));
        let method = Method {
            owner,
            name,
            on_instance: true,
            on_owner: true,
            line,
            last_line: line,
            signature: None,
            block: None,
            calls_super: false,
        };
        self.facts.methods.push(method);
    }

    fn assignment(&mut self, node: Node, context: &Context) {
        let (Some(left), Some(right)) = (field(node, "left"), field(node, "right")) else { return };
        self.visit(right, context);
        match left.kind() {
            "constant" | "scope_resolution" => drop(self.constant(left, true, context)),
            "identifier" => {
                let value = if node.kind() == "assignment" { self.receiver(right, context) } else { Receiver::Unknown };
                let known = self.variables.entry(text(left, self.source)).or_insert(value.clone());
                if *known != value {
                    *known = Receiver::Unknown;
                }
            }
            "call" => self.all(field(left, "receiver"), context),
            _ => self.visit(left, context),
        }
    }

    fn own(&self, context: &Context) -> Receiver {
        if context.is_rebound {
            Receiver::Rebound
        } else {
            Receiver::Own { owner: context.owner(), is_instance: context.is_instance }
        }
    }

    fn receiver(&self, node: Node, context: &Context) -> Receiver {
        let made = || {
            field(node, "receiver")
                .filter(|_| field_text(node, "method", self.source) == "new" && field(node, "block").is_none())
        };
        match (node.kind(), text(node, self.source)) {
            ("self", _) => self.own(context),
            (_, "self.class") => self.own(&Context { is_instance: false, ..context.clone() }),
            ("identifier", name) => self.variables.get(name).cloned().unwrap_or(Receiver::Unknown),
            ("call", _) => {
                made().and_then(|class| self.path(class, context)).map_or(Receiver::Unknown, Receiver::Instance)
            }
            _ => self.path(node, context).map_or(Receiver::Unknown, Receiver::Constant),
        }
    }

    fn send(&mut self, receiver: Receiver, name: &str, arguments: Arguments, node: Node, context: &Context) {
        if !context.guarded {
            self.facts.sends.push(Send {
                receiver,
                name: name.into(),
                arguments,
                line: line(node),
                within: context.method.clone(),
            });
        }
    }

    fn call(&mut self, node: Node, mut context: Context) {
        let (name, list) = (field_text(node, "method", self.source), field(node, "arguments"));
        let (given, at) = (list.map(children).unwrap_or_default(), field(node, "method").unwrap_or(node));
        let arguments = arguments(&given, self.source);
        match field(node, "receiver") {
            Some(receiver) => self.send(self.receiver(receiver, &context), name, arguments, at, &context),
            None if name == "super" && context.is_instance && !context.is_rebound => {
                self.send(Receiver::Parent(context.owner()), &context.method, arguments, at, &context)
            }
            None => {
                self.send(self.own(&context), name, arguments, at, &context);
                self.declaration(name, &given, &context);
            }
        }
        let expected = list.map_or("", |list| text(list, self.source));
        self.all(list, &context);
        context.guarded |= name.contains("raise") && name != "raise" || expected.contains("raise_error");
        self.all(field(node, "receiver"), &context);
        let outer = field(node, "block").map(|_| self.variables.clone());
        // A block in a class's body is most often a DSL's, which runs it on some other object.
        context.is_rebound |= listed(REBINDERS, name) || context.method.is_empty() && !context.nesting.is_empty();
        self.all(field(node, "block"), &Context { in_block: true, ..context });
        if let Some(outer) = outer {
            self.variables.retain(|name, _| outer.contains_key(name));
        }
    }

    /// Calls that act as statements of the language.
    fn declaration(&mut self, name: &str, given: &[Node], context: &Context) {
        let literal = |node: &Node| {
            Some(text(*node, self.source).trim_matches(['"', '\'']))
                .filter(|text| node.kind() == "string" && !text.contains("#{"))
        };
        match name {
            "require" | "require_relative" | "autoload" if !context.guarded => {
                let start = if name == "require_relative" { "./" } else { "" };
                self.facts
                    .requires
                    .extend(given.last().and_then(|last| Some((format!("{start}{}", literal(last)?), line(*last)))));
            }
            "include" | "extend" | "prepend" | "helpers" => {
                let ancestors: Vec<Path> = given.iter().filter_map(|node| self.path(*node, context)).collect();
                self.facts.ancestors.extend(ancestors.into_iter().map(|path| (context.owner(), path)));
            }
            "module_function" => {
                let named = |method: &&mut Method| {
                    given.iter().any(|node| text(*node, self.source).trim_start_matches(':') == method.name)
                };
                self.facts.methods.iter_mut().filter(named).for_each(|method| method.on_owner = true);
            }
            _ if listed(DEFINERS, name) => {
                let names = given.iter().take(if name == "alias_method" { 1 } else { usize::MAX });
                names.for_each(|node| self.unread_method(text(*node, self.source), *node, context));
            }
            _ => {}
        }
    }
}

fn signature(list: Option<Node>, source: &str) -> Signature {
    let mut signature = Signature { names_become_hash: true, ..Signature::default() };
    for node in list.map(children).unwrap_or_default() {
        match node.kind() {
            "splat_parameter" => signature.more_positions = true,
            "hash_splat_parameter" => signature.more_names = true,
            "forward_parameter" => (signature.more_positions, signature.more_names) = (true, true),
            "block_parameter" | "hash_splat_nil" => {}
            kind => signature.parameters.push(Parameter {
                name: text(field(node, "name").unwrap_or(node), source).into(),
                need: if field(node, "value").is_some() { Need::Optional } else { Need::Required },
                by_position: kind != "keyword_parameter",
                by_name: kind == "keyword_parameter",
            }),
        }
    }
    signature
}

fn arguments(given: &[Node], source: &str) -> Arguments {
    let mut arguments = Arguments::default();
    for node in given {
        match node.kind() {
            "block_argument" => {}
            // A list can end in keywords, through `ruby2_keywords`.
            "splat_argument" | "forward_argument" => (arguments.more_positions, arguments.more_names) = (true, true),
            "hash_splat_argument" => arguments.more_names = true,
            "pair" => arguments.named.push(field_text(*node, "key", source).trim_matches([':', '"', '\'']).into()),
            "identifier" => arguments.positional.push(text(*node, source).into()),
            _ => arguments.positional.push(String::new()),
        }
    }
    arguments
}
