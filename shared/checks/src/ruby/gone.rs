//! The users of the constants, methods and files that a change took away.

use std::{collections::HashSet, sync::Arc};

use shadow_domain::{
    change::{Side, Status},
    finding::Place,
};

use super::{
    facts::{Constant, Facts, Method, Receiver, last_name},
    load, versions,
};
use crate::{
    alarm::Subject,
    nodes::listed,
    paths,
    removed::{Gone, What, may_be_supplied},
};

/// What a bare name still means once a library's own constant of that name is gone.
const CORE_CONSTANTS: &str = "Array Base64 Benchmark CGI CSV Class Comparable Data Date DateTime Digest Dir ERB Encoding \
    Enumerable Enumerator Exception Fiber File FileUtils Float Forwardable Hash IO Integer JSON Kernel Logger Marshal Math \
    Method Module Monitor Mutex Numeric Object OpenStruct Pathname Proc Process Queue Random Range Regexp SecureRandom Set \
    Signal Singleton Socket String StringIO Struct Symbol Tempfile Thread Time Timeout URI YAML Zlib ArgumentError IOError \
    KeyError LoadError NameError NotImplementedError RangeError RuntimeError StandardError TypeError";
/// What every object, class or module answers to.
const CORE_METHODS: &str = "initialize new name to_s inspect hash dup clone freeze frozen? class method methods send tap then \
    display format print printf puts p pp warn raise fail open system exec exit sleep select rand loop lambda proc test \
    load require catch throw trap fork spawn gets caller binding respond_to? is_a? kind_of? nil? eql? equal? extend include \
    included extended inherited constants ancestors allocate object_id itself blank? present? presence try to_json as_json \
    to_param to_yaml to_enum enum_for";

pub fn removed_constants<'a>(old: &'a Facts, new: &'a Facts) -> impl Iterator<Item = &'a Constant> {
    let mut seen: HashSet<&str> = new.constants.iter().map(|constant| constant.name.as_str()).collect();
    old.constants.iter().filter(move |constant| seen.insert(&constant.name))
}

/// Those of a class that is still there.
pub fn removed_methods<'a>(old: &'a Facts, new: &'a Facts) -> impl Iterator<Item = &'a Method> {
    let kept: HashSet<&str> = new.methods.iter().map(|method| method.name.as_str()).collect();
    old.methods.iter().filter(move |method| {
        let is_plain = method.signature.is_some() && method.name.starts_with(|c: char| c.is_alphabetic() || c == '_');
        is_plain
            && !kept.contains(method.name.as_str())
            && !method.calls_super
            && !listed(CORE_METHODS, &method.name)
            && new.constants.iter().any(|constant| constant.name == method.owner)
    })
}

pub fn gone(subject: &Subject) -> Vec<Gone> {
    let mut gone = Vec::new();
    if matches!(subject.file.status, Status::Deleted | Status::Renamed) {
        gone.push(Gone { what: What::File, users: requirers(subject) });
    }
    let Some((old, new)) = versions(subject.program, subject.file) else { return gone };
    for constant in removed_constants(&old, &new) {
        let users = constant_users(subject, constant, &new);
        // What is inside a renamed class went with it.
        let went_along =
            |one: &Gone| matches!(&one.what, What::Name(outer, _) if constant.name.starts_with(&format!("{outer}::")));
        if !users.is_empty() && !gone.iter().any(went_along) {
            gone.push(Gone { what: What::Name(constant.name.clone(), constant.line), users });
        }
    }
    let methods = removed_methods(&old, &new);
    gone.extend(methods.map(|method| Gone {
        what: What::Name(method.label(), method.line),
        users: senders(subject, method, &old, &new),
    }));
    gone
}

pub fn holding(subject: &Subject, word: &str) -> (Vec<Arc<Facts>>, bool) {
    let candidates = subject.program.candidates(subject, &[word]);
    (candidates.paths.iter().filter_map(|path| load(subject.program, path)).collect(), candidates.complete)
}

pub fn place(facts: &Facts, line: u32) -> Place {
    Place { path: facts.path.clone(), line, side: Side::New }
}

fn requirers(subject: &Subject) -> Vec<(Place, bool)> {
    let (codebase, old_path) = (subject.codebase, subject.file.base_path());
    let mut users = Vec::new();
    for facts in holding(subject, paths::module_name(old_path)).0 {
        for (required, line) in &facts.requires {
            let resolve = |side| codebase.resolve(side, &facts.path, required);
            if resolve(Side::Old).as_deref() == Some(old_path) && resolve(Side::New).is_none() {
                // Another gem, of this repository or not, may have the file now.
                let is_elsewhere =
                    || codebase.files(Side::New).any(|file| file.path.ends_with(&format!("/{required}.rb")));
                let sure =
                    required.starts_with('.') || required.contains('/') && !is_elsewhere() && !may_be_supplied(subject);
                users.push((place(&facts, *line), sure));
            }
        }
    }
    users
}

fn constant_users(subject: &Subject, constant: &Constant, new: &Facts) -> Vec<(Place, bool)> {
    let (name, word) = (constant.name.as_str(), last_name(&constant.name));
    let (files, complete) = holding(subject, word);
    let others: Vec<&str> = files
        .iter()
        .flat_map(|facts| &facts.constants)
        .map(|one| one.name.as_str())
        .filter(|other| last_name(other) == word)
        .collect();
    if others.contains(&name) || !name.contains("::") && listed(CORE_CONSTANTS, name) {
        return Vec::new();
    }
    let plain = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let old_path = subject.file.base_path();
    let is_patch = paths::has_word(
        old_path,
        &["ext", "extensions", "patch", "patches", "monkey", "initializers", "compat", "backports"],
    );
    let is_named_after = plain(old_path).split(['/', '.']).any(|part| name.split("::").any(|word| plain(word) == part));
    let is_ours = (constant.is_original || is_named_after) && !is_patch;
    let is_left_to_chance = new.makes_constants || subject.file.status == Status::Deleted && may_be_supplied(subject);
    let mut users = Vec::new();
    for facts in &files {
        for reference in facts.references.iter().filter(|reference| reference.path.means(name, &files)) {
            let meanings = reference.path.meanings();
            let is_bare = reference.path.written == word;
            if meanings.iter().any(|meaning| others.contains(&meaning.as_str()))
                || is_bare && listed(CORE_CONSTANTS, word)
            {
                continue;
            }
            // It may have moved to an ancestor, of its owner or of the code that uses it.
            let mut ancestors =
                new.ancestors.iter().chain(&facts.ancestors).map(|(_, ancestor)| last_name(&ancestor.written));
            let is_inherited =
                ancestors.any(|ancestor| others.iter().any(|other| other.rsplit("::").nth(1) == Some(ancestor)));
            let is_required = facts.requires.iter().any(|(file, _)| is_bare && plain(file) == plain(word));
            users.push((
                place(facts, reference.line),
                is_ours && complete && !is_left_to_chance && !is_inherited && !is_required,
            ));
        }
    }
    users
}

fn senders(subject: &Subject, method: &Method, old: &Facts, new: &Facts) -> Vec<(Place, bool)> {
    let ((files, complete), (knowing, _)) =
        (holding(subject, &method.name), holding(subject, last_name(&method.owner)));
    let others: Vec<&Method> =
        files.iter().flat_map(|facts| &facts.methods).filter(|other| other.name == method.name).collect();
    let ancestors = knowing.iter().flat_map(|facts| &facts.ancestors).filter(|(heir, _)| *heir == method.owner);
    let ancestors: Vec<&str> = ancestors.map(|(_, ancestor)| last_name(&ancestor.written)).collect();
    if others.iter().any(|other| other.owner == method.owner || ancestors.contains(&last_name(&other.owner))) {
        return Vec::new();
    }
    // Removing an override uncovers the inherited method, but nobody renames one.
    let is_renamed = subject.file.edits.iter().filter(|edit| edit.old.contains(&method.line)).any(|edit| {
        let is_new = |one: &Method| old.methods.iter().all(|was| was.name != one.name);
        new.methods.iter().any(|one| {
            edit.new.contains(&one.line)
                && one.owner == method.owner
                && one.signature == method.signature
                && is_new(one)
        })
    });
    let is_spelt = subject.raw(Side::New).contains(&format!(":{}", method.name)) && !is_renamed;
    let is_gone =
        complete && !is_spelt && (is_renamed || ancestors.is_empty() && others.is_empty() && !new.makes_methods);
    let mut users = Vec::new();
    for facts in &files {
        for send in facts.sends.iter().filter(|send| send.name == method.name) {
            if method.receives(send, facts, &files, &knowing) {
                // A module's instance method may come from whatever includes the module.
                let may_be_the_hosts = matches!(send.receiver, Receiver::Own { is_instance: true, .. })
                    && !others.is_empty()
                    && !is_renamed;
                users.push((place(facts, send.line), is_gone && !may_be_the_hosts));
            } else if others.is_empty() && matches!(send.receiver, Receiver::Rebound | Receiver::Unknown) {
                users.push((place(facts, send.line), false));
            }
        }
    }
    users
}
