//! Whether a call's arguments fit a function's parameters, in any language.

use shadow_domain::text::count;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    /// JavaScript lets a caller leave out any parameter, and the body does not plainly fail without this one.
    Unsaid,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub need: Need,
    pub by_position: bool,
    pub by_name: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub more_positions: bool,
    pub more_names: bool,
    /// Ruby passes keywords as one hash to a method that takes none.
    pub names_become_hash: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Arguments {
    /// Each one's text if it is a plain identifier, else empty.
    pub positional: Vec<String>,
    pub named: Vec<String>,
    /// Some are unpacked from a list, so there may be more.
    pub more_positions: bool,
    pub more_names: bool,
}

impl Signature {
    /// Without the first parameter, which takes the receiver.
    pub fn bound(mut self) -> Self {
        if self.parameters.first().is_some_and(|first| first.by_position) {
            self.parameters.remove(0);
        }
        self
    }

    fn positions(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.by_position)
    }

    /// What is wrong with a call, worded to follow "the call".
    pub fn misfit(&self, call: &Arguments) -> Option<String> {
        let by_name = |name: &str| self.parameters.iter().any(|parameter| parameter.by_name && parameter.name == name);
        let as_hash = self.names_become_hash && !self.more_names && !self.parameters.iter().any(|one| one.by_name);
        let given = call.positional.len() + usize::from(as_hash && !call.named.is_empty());
        let most = self.positions().count();
        if given > most && !self.more_positions {
            return Some(format!("passes {} where it takes at most {most}", count(given, "positional argument")));
        }
        if let Some(name) = call.named.iter().find(|name| !as_hash && !self.more_names && !by_name(name)) {
            return Some(format!("passes `{name}`, which is not a keyword that it takes"));
        }
        let is_named = |parameter: &Parameter| parameter.by_name && call.named.contains(&parameter.name);
        if let Some(twice) = self.positions().take(given).find(|parameter| is_named(parameter)) {
            return Some(format!("passes `{}` both by position and by name", twice.name));
        }
        let may_be_unpacked = |parameter: &&Parameter| {
            parameter.by_position && call.more_positions || (parameter.by_name || as_hash) && call.more_names
        };
        // Ruby fills required parameters first, wherever they stand.
        let filling = self.positions().filter(|one| !self.names_become_hash || one.need == Need::Required);
        let unfilled = filling.skip(given).chain(self.parameters.iter().filter(|parameter| !parameter.by_position));
        let mut missing = unfilled.filter(|one| one.need == Need::Required && !is_named(one) && !may_be_unpacked(one));
        missing.next().map(|parameter| format!("does not pass `{}`", parameter.name))
    }

    /// An argument named after the parameter that used to take it, which has since moved to another position.
    pub fn shifted(&self, old: &Self, call: &Arguments) -> Option<String> {
        let slots = call.positional.iter().zip(old.positions()).zip(self.positions());
        let mut moved = slots.filter(|((argument, was), now)| **argument == was.name && now.name != was.name);
        let ((argument, _), now) = moved.find(|((argument, _), _)| {
            let index = self.positions().position(|parameter| parameter.name == **argument);
            index.is_some_and(|index| call.positional.get(index) != Some(argument))
        })?;
        let fills_in_order = !self.names_become_hash || self.positions().all(|one| one.need == Need::Required);
        fills_in_order.then(|| format!("passes `{argument}` in the position that is now `{}`", now.name))
    }

    /// A new parameter that the call leaves out, and that may or may not be needed.
    pub fn left_out(&self, old: &Self, call: &Arguments) -> Option<String> {
        let grew = self.positions().count() > old.positions().count() && !call.more_positions;
        let is_new = |parameter: &&Parameter| old.parameters.iter().all(|was| was.name != parameter.name);
        let mut new = self.positions().skip(call.positional.len()).filter(is_new);
        new.find(|one| grew && one.need == Need::Unsaid).map(|parameter| format!("does not pass `{}`", parameter.name))
    }
}
