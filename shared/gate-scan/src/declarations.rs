//! The ways of declaring a tool.

use std::collections::HashSet;

use crate::{
    Form, Framework, Place,
    frameworks::{self, ENTRIES, REGISTRARS, WRAPPERS},
    outline::{Expr, Kind, last_part},
    project::Relevant,
    resolve::{Id, Resolver, Value},
};

const FUNCTION_KEYWORDS: [&str; 8] =
    ["func", "coroutine", "function", "fn", "async_fn", "f", "func_or_tool", "on_invoke_tool"];
pub const LIST_KEYWORDS: [&str; 3] = ["tools", "functions", "function_map"];

/// What a wrapper must be given for the tool to be gated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Scope(Id),
    Call(Id),
}

pub struct Declared {
    pub key: Key,
    /// The name to report, then others that it goes by.
    pub names: Vec<String>,
    pub place: Place,
    pub framework: Framework,
    pub form: Form,
    /// What runs when the tool is called.
    pub entries: Vec<Value>,
    /// Whether an agent already holds the bare function, so that wrapping it later changes nothing.
    pub registered: bool,
}

struct Finder<'r, 'p> {
    resolver: &'r Resolver<'p>,
    found: Vec<Declared>,
    keys: HashSet<Key>,
}

pub fn find(resolver: &Resolver, relevant: &Relevant) -> Vec<Declared> {
    let mut finder = Finder { resolver, found: Vec::new(), keys: HashSet::new() };
    let leads = |file, expr: &Expr| relevant.may_lead_to_tool(file, uncalled(resolver, file, expr).last_name());
    let (mut classes, mut decorating) = (Vec::new(), HashSet::new());
    for file in relevant.files.iter().copied() {
        for (index, scope) in resolver.project.outline(file).scopes.iter().enumerate() {
            if scope.bases.iter().any(|base| leads(file, base)) {
                classes.push(Id { file, index });
            }
            for decorator in scope.decorators.iter().filter(|it| scope.kind == Kind::Function && leads(file, it)) {
                finder.decorated(Id { file, index }, decorator);
                if let Expr::Call(index) = decorator {
                    decorating.insert(Id { file, index: *index });
                }
            }
        }
    }
    let parents = classes.iter().flat_map(|class| resolver.lineage(*class).0.split_off(1)).collect();
    classes.into_iter().for_each(|class| finder.class(class, &parents));
    for site in resolver.calls_in(&relevant.files) {
        if !decorating.contains(&site) && leads(site.file, &resolver.call(site).callee) {
            finder.made(site);
            finder.registered(site);
        }
    }
    finder.found
}

/// `tool` for both `tool` and `tool(…)`.
fn uncalled<'e, 'p: 'e>(resolver: &Resolver<'p>, file: usize, expr: &'e Expr<'e>) -> &'e Expr<'e> {
    if let Expr::Call(index) = expr { &resolver.call(Id { file, index: *index }).callee } else { expr }
}

/// The framework of `agent.tool` or `agent.register_for_llm(…)`, if the expression is such a thing.
pub fn registrar<'p>(resolver: &Resolver<'p>, file: usize, expr: &'p Expr<'p>) -> Option<Framework> {
    let expr = uncalled(resolver, file, expr);
    let values = resolver.values(file, expr);
    let mut paths = values.iter().filter_map(Value::external).filter(|path| REGISTRARS.contains(&last_part(path)));
    let is_method =
        matches!(expr, Expr::Attribute(_, name) if REGISTRARS.contains(name) && *name != "register_function");
    let by_name = if expr.last_name().starts_with("register_for") { Framework::AutoGen } else { Framework::Other };
    match paths.find_map(Framework::of) {
        // `tool` of these is a plain decorator, which keeps nothing.
        Some(Framework::LangChain | Framework::CrewAi) => None,
        framework => framework.or(is_method.then_some(by_name)),
    }
}

impl<'p> Finder<'_, 'p> {
    fn add(&mut self, declared: Declared) {
        if self.keys.insert(declared.key) {
            self.found.push(declared);
        }
    }

    fn at_scope(&self, id: Id, framework: Framework) -> Declared {
        let scope = self.resolver.scope(id);
        Declared {
            key: Key::Scope(id),
            names: vec![if scope.name.is_empty() { "lambda" } else { scope.name }.into()],
            place: self.resolver.project.place(id.file, scope.line),
            framework,
            form: Form::Function,
            entries: vec![Value::Scope(id)],
            registered: false,
        }
    }

    fn at_call(&self, site: Id, framework: Framework, names: Vec<String>, entries: Vec<Value>) -> Declared {
        let form = if entries.is_empty() { Form::ReadyMade } else { Form::Function };
        let place = self.resolver.place_of(site);
        Declared { key: Key::Call(site), names, place, framework, form, entries, registered: false }
    }

    fn class(&mut self, class: Id, parents: &HashSet<Id>) {
        let resolver = self.resolver;
        let (_, outside) = resolver.lineage(class);
        let framework = outside.iter().find_map(|base| frameworks::base_class(base).or(frameworks::ready_made(base)));
        let Some(framework) = framework else { return };
        let member = |name| resolver.attribute(&Value::Scope(class), name);
        let is_real = |entry: &Value| match entry {
            Value::Scope(id) => !resolver.scope(*id).decorators.iter().any(|it| it.last_name() == "abstractmethod"),
            _ => false,
        };
        let entries: Vec<Value> = ENTRIES.into_iter().chain(["forward"]).flat_map(member).filter(is_real).collect();
        let is_only_a_base =
            parents.contains(&class) && (entries.is_empty() || resolver.scope(class).name.contains("Base"));
        if is_only_a_base || outside.iter().any(|base| frameworks::is_gate(base, &WRAPPERS)) {
            return;
        }
        let mut declared = Declared { form: Form::Class, entries, ..self.at_scope(class, framework) };
        declared.names.extend(texts(member("name")));
        let inherited = outside.iter().filter(|base| frameworks::ready_made(base).is_some());
        declared.names.extend(inherited.map(|base| last_part(base).to_string()));
        self.add(declared);
    }

    fn decorated(&mut self, function: Id, decorator: &'p Expr<'p>) {
        let resolver = self.resolver;
        let values = resolver.values(function.file, decorator);
        let plain = values.iter().filter_map(|value| value.maker().external()).find_map(frameworks::decorator);
        let kept = registrar(resolver, function.file, decorator);
        let Some(framework) = kept.or(plain) else { return };
        let mut declared = Declared { registered: kept.is_some(), ..self.at_scope(function, framework) };
        if let Expr::Call(index) = decorator {
            let name = resolver.call(Id { index: *index, ..function }).argument(0, &["name", "name_override"]);
            declared.names.extend(name.and_then(Expr::text).map(String::from));
        }
        self.add(declared);
    }

    /// `StructuredTool.from_function(f)`, `tool("name")(f)`, `ShellTool()`, `load_tools(["terminal"])`.
    fn made(&mut self, site: Id) {
        let (resolver, call) = (self.resolver, self.resolver.call(site));
        for callee in resolver.callees(site) {
            let Some(path) = callee.maker().external() else { continue };
            let is_direct = callee.external().is_some();
            if let Some(framework) = if is_direct { frameworks::factory(path) } else { frameworks::decorator(path) } {
                let first = call.argument(0, &[]);
                let named_first = first.is_some_and(|it| texts(resolver.values(site.file, it)).next().is_some());
                let positional = call.argument(usize::from(named_first), &[]);
                let by_keyword = FUNCTION_KEYWORDS.iter().filter_map(|keyword| call.keyword(&[keyword]));
                let functions: Vec<_> = positional.into_iter().chain(by_keyword).collect();
                let Some(function) = functions.first() else { continue };
                let given = call.keyword(&["name", "name_override"]).or(first.filter(|_| named_first));
                let mut names: Vec<String> = texts(resolver.values_of(site.file, given)).take(1).collect();
                names.extend(
                    Some(function.last_name())
                        .filter(|name| !(ENTRIES.contains(name) || name.is_empty()))
                        .map(String::from),
                );
                names.extend(names.is_empty().then(|| "unnamed".into()));
                let entries = resolver.values_of(site.file, functions);
                self.add(Declared { form: Form::Function, ..self.at_call(site, framework, names, entries) });
            } else if let Some(framework) = frameworks::ready_made(path).filter(|_| is_direct) {
                self.add(self.at_call(site, framework, vec![last_part(path).into()], Vec::new()));
            } else if let Some(framework) = Framework::of(path).filter(|_| last_part(path) == "load_tools") {
                for name in texts(resolver.values_of(site.file, call.argument(0, &["tool_names"]))) {
                    self.found.push(self.at_call(site, framework, vec![name], Vec::new()));
                }
            }
        }
    }

    /// `register_function(f, …)`, `agent.register_for_llm(…)(f)`, `Agent(tools=[f])`.
    fn registered(&mut self, site: Id) {
        let (resolver, call) = (self.resolver, self.resolver.call(site));
        let callees = resolver.callees(site);
        let taker = callees
            .iter()
            .filter_map(Value::external)
            .find_map(|path| Some((Framework::of(path)?, frameworks::taker(last_part(path))?)));
        // RPC servers have a `register_function` too, but only AutoGen's takes a map.
        let map = call
            .argument(0, &["function_map"])
            .filter(|it| call.keyword(&["function_map"]).is_some() || matches!(it, Expr::Any(_)));
        let (framework, given) = if map.is_some() && call.callee.last_name() == "register_function" {
            (Framework::AutoGen, map)
        } else if let Some(framework) = registrar(resolver, site.file, &call.callee) {
            (framework, call.argument(0, &[&FUNCTION_KEYWORDS[..], &LIST_KEYWORDS].concat()))
        } else if let Some((framework, position)) = taker {
            (framework, call.argument(position, &LIST_KEYWORDS))
        } else {
            return;
        };
        for value in resolver.values_of(site.file, given) {
            match &value {
                Value::Scope(id) if resolver.scope(*id).kind == Kind::Function => {
                    let place = resolver.place_of(site);
                    self.add(Declared { place, registered: true, ..self.at_scope(*id, framework) });
                }
                Value::External(path) if crate::effects::of_path(path).is_some() => {
                    self.found.push(self.at_call(site, framework, vec![path.clone()], vec![value.clone()]));
                }
                _ => {}
            }
        }
    }
}

fn texts(values: Vec<Value>) -> impl Iterator<Item = String> {
    values
        .into_iter()
        .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None })
        .filter(|text| !text.is_empty())
}
