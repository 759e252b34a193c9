//! A tool's category and risk: the worst that its body or its name shows.

use std::collections::{HashSet, VecDeque};

use shadow_gate::Taxonomy;

use crate::{
    Form, Place, Risk,
    declarations::{Declared, Key},
    effects, names,
    outline::{Expr, Kind, last_part},
    resolve::{Id, Resolver, Value},
};

/// How many calls deep a tool's body is followed.
const MAX_HOPS: usize = 5;
/// Given a function, these call it.
const RUNNERS: [&str; 5] = ["to_thread", "run_in_executor", "submit", "map", "Thread"];
const PURE: &str = "abs all any bool dict enumerate float format int isinstance len list max min print range repr \
    round set sorted str sum tuple zip join lower upper split strip replace append get items ValueError";

pub struct Verdict {
    pub category: Option<String>,
    pub risk: Risk,
    pub reason: String,
    pub evidence: Option<Place>,
}

struct Sign<'a> {
    category: &'a str,
    reason: String,
    evidence: Option<Place>,
}

pub struct Judge<'r, 'p> {
    resolver: &'r Resolver<'p>,
    taxonomy: &'r Taxonomy,
    /// For the categories that `taxonomy` lacks.
    general: Taxonomy,
}

impl<'r, 'p> Judge<'r, 'p> {
    pub fn new(resolver: &'r Resolver<'p>, taxonomy: &'r Taxonomy) -> Self {
        Self { resolver, taxonomy, general: Taxonomy::general() }
    }

    pub fn rate(&self, tool: &Declared) -> Verdict {
        let (mut signs, is_plain) = self.body(tool);
        let named = tool.names.iter().flat_map(|name| {
            let reason =
                if names::of_ready_made(name).is_some() { "known from its library" } else { "its name says so" };
            let categories = names::categories(name, self.taxonomy).into_iter();
            categories.map(move |category| Sign { category, reason: reason.into(), evidence: None })
        });
        let named: Vec<Sign> = named.collect();
        // Searches and messages travel by POST too, so a name says more than a POST does.
        signs.retain(|sign| sign.category != "external_api" || named.is_empty());
        // One read does not show that the calls which could not be followed are reads.
        signs.retain(|sign| sign.category != "read_only" || is_plain || !named.is_empty());
        // Among equals `execute` comes first, since it can do what the others do.
        let rank = |sign: &Sign| (self.delta(sign.category).to_bits(), sign.category != "execute");
        let worst = signs.into_iter().chain(named).min_by_key(rank);
        let Some(Sign { category, reason, evidence }) = worst else {
            let (risk, reason) =
                if is_plain { (Risk::Low, "only computes") } else { (Risk::Medium, "nothing shows what it does") };
            return Verdict {
                category: is_plain.then(|| "read_only".into()),
                risk,
                reason: reason.into(),
                evidence: None,
            };
        };
        let risk = match self.delta(category) {
            ..=0.2 => Risk::Critical,
            ..=0.3 => Risk::High,
            ..0.8 => Risk::Medium,
            _ => Risk::Low,
        };
        Verdict { category: Some(category.into()), risk, reason, evidence }
    }

    fn delta(&self, category: &str) -> f64 {
        self.taxonomy.category(category).or(self.general.category(category)).map_or(0.0, |category| category.delta())
    }

    /// What the tool's calls do, nearest first, and whether all of them were understood.
    fn body(&self, tool: &Declared) -> (Vec<Sign<'r>>, bool) {
        let resolver = self.resolver;
        let (mut signs, mut is_plain, mut seen) = (Vec::new(), !tool.entries.is_empty(), HashSet::new());
        let mut queue: VecDeque<_> = tool.entries.iter().map(|entry| (entry.clone(), 0, tool.place.clone())).collect();
        let class = match tool.key {
            Key::Scope(class) if tool.form == Form::Class => Some((class, resolver.lineage(class).0)),
            _ => None,
        };
        while let Some((callee, hops, place)) = queue.pop_front() {
            let id = match &callee {
                Value::External(path) => {
                    let category = effects::of_path(path);
                    is_plain &= category.is_some() || is_pure(last_part(path));
                    signs.extend(category.map(|category| Sign {
                        category,
                        reason: format!("calls {path}"),
                        evidence: Some(place),
                    }));
                    continue;
                }
                Value::Scope(id) if resolver.scope(*id).kind == Kind::Class => continue,
                Value::Scope(id) if hops <= MAX_HOPS => *id,
                // A function in a decorator that was applied by hand.
                Value::Made(_, Some(site)) if hops == 0 && seen.insert(Key::Call(*site)) => {
                    let inner = resolver.values_of(site.file, resolver.call(*site).argument(0, &[]));
                    queue.extend(inner.into_iter().map(|inner| (inner, 0, place.clone())));
                    is_plain = false;
                    continue;
                }
                _ => {
                    is_plain = false;
                    continue;
                }
            };
            if !seen.insert(Key::Scope(id)) {
                continue;
            }
            let function = resolver.scope(id);
            // A method with nothing in it stands for one that lies elsewhere.
            is_plain &= hops == 0
                || !function.calls.is_empty()
                || resolver.scope(Id { index: function.parent, ..id }).kind != Kind::Class;
            queue.extend(
                function.children.iter().map(|index| (Value::Scope(Id { index: *index, ..id }), hops, place.clone())),
            );
            let own_class =
                class.as_ref().filter(|(_, lineage)| lineage.contains(&Id { index: function.parent, ..id }));
            for site in function.calls.iter().map(|index| Id { index: *index, ..id }) {
                let (call, callees) = (resolver.call(site), self.targets(site, own_class));
                let is_known = |callee: &Value| match callee {
                    Value::Scope(_) => true,
                    _ => callee.external().is_some_and(|path| effects::of_path(path).is_some()),
                };
                let effect = effects::of_call(call, || self.statement(site)).filter(|_| !callees.iter().any(is_known));
                if let Some((category, reason)) = effect {
                    signs.push(Sign { category, reason, evidence: Some(resolver.place_of(site)) });
                    continue;
                }
                is_plain &= !callees.is_empty() || is_pure(call.callee.last_name());
                queue.extend(callees.into_iter().map(|callee| (callee, hops + 1, resolver.place_of(site))));
            }
        }
        (signs, is_plain)
    }

    /// What a call runs. In a tool's own methods, `self` is the tool, which may override what its base calls.
    fn targets(&self, site: Id, class: Option<&(Id, Vec<Id>)>) -> Vec<Value> {
        let (resolver, call) = (self.resolver, self.resolver.call(site));
        let mut targets = match (&call.callee, class) {
            (Expr::Attribute(object, name), Some((class, lineage))) => match **object {
                Expr::Name { name: "self", .. } => resolver.attribute(&Value::Scope(*class), name),
                Expr::Call(index) if resolver.call(Id { index, ..site }).callee.last_name() == "super" => {
                    lineage[1..].iter().flat_map(|base| resolver.attribute(&Value::Scope(*base), name)).collect()
                }
                _ => resolver.callees(site),
            },
            _ => resolver.callees(site),
        };
        if RUNNERS.contains(&call.callee.last_name()) {
            targets.extend(resolver.values_of(site.file, call.arguments.iter().map(|(_, value)| value)));
        }
        targets
    }

    /// A call's first argument, inside SQLAlchemy's `text(…)` if need be.
    fn statement(&self, site: Id) -> Vec<Value> {
        let first =
            |site: Id| self.resolver.values_of(site.file, self.resolver.call(site).argument(0, &["query", "sql"]));
        let unwrapped = first(site).into_iter().flat_map(|value| match &value {
            Value::Made(maker, Some(site)) if maker.external().map(last_part) == Some("text") => first(*site),
            _ => vec![value],
        });
        unwrapped.collect()
    }
}

fn is_pure(name: &str) -> bool {
    PURE.split_whitespace().any(|pure| pure == name)
}
