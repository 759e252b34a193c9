//! The tools that know code from comments and strings.

use std::{collections::BTreeSet, sync::Arc};

use shadow_domain::{
    change::Side,
    text::{clip, count, one_line, printable, show_path},
};

use super::{
    Arguments, OUTPUT_CHARS, Outcome,
    files::{around, grep, known_path, numbered_lines, regex, unsearched},
};
use crate::{
    Codebase, Definition, Family, Kind, Language, Mention, Source, Usage,
    brief::view::LINE_CHARS,
    imports::Item,
    link::{PLAUSIBLE, Target},
    overview::list,
    paths,
    search::Holder,
    symbols::is_word,
};

const PARSE_BYTES: usize = 3 << 20;
/// Of a definition's code. A type's members can be asked for by name.
const FUNCTION_LINES: usize = 120;
const TYPE_LINES: usize = 50;
const SHOWN_IN_FULL: usize = 3;
const MAX_DEFINITIONS: usize = 20;
const MAX_USES: usize = 40;
const MAX_WEIGHED_USES: usize = 5000;

/// What a model asked for.
struct Symbol {
    name: String,
    owner: Option<String>,
    /// The file that uses or defines it.
    path: Option<String>,
}

impl Symbol {
    /// Reads `name`, `Type.name`, `a::B::name`, `Type#name` and `def name(a, b)` alike.
    fn read(codebase: &Codebase, arguments: &Arguments) -> Result<Self, String> {
        let given = arguments.required("symbol")?;
        let head = given
            .trim()
            .trim_start_matches(['(', '*'])
            .replace(").", ".")
            .replace(".prototype.", ".")
            .replace(".#", ".\0");
        let head = head.split(['(', '<']).next().unwrap_or_default().trim();
        let head = head.strip_prefix('#').map_or(head.into(), |private| format!("\0{private}"));
        let mut words =
            head.rsplit(|c| !is_word(c) && !['$', '?', '!', '\0'].contains(&c)).filter(|word| !word.is_empty());
        let name = words.next().ok_or("`symbol` must be a name, such as parse or Parser.parse.")?;
        let owner = words.next().filter(|word| !head.contains(' ') && !["self", "this", "$this"].contains(word));
        let path = arguments.text("path")?.map(|path| known_path(codebase, &path)).transpose()?;
        Ok(Self { name: name.replace('\0', "#"), owner: owner.map(String::from), path }.in_the_tree(codebase))
    }

    /// `$name` is PHP's `name`, `name!` is Rust's `name`, and an import may have renamed it.
    fn in_the_tree(mut self, codebase: &Codebase) -> Self {
        let bare = self.name.trim_start_matches('$').trim_end_matches('!').to_string();
        let keeps_marks =
            |path: &str| Language::of(path).is_some_and(|l| matches!(l.family, Family::Ruby | Family::JavaScript));
        if !bare.is_empty() && bare != self.name && codebase.holders(&[&self.name], keeps_marks).is_empty() {
            self.name = bare;
        }
        let origin = self
            .path
            .as_ref()
            .filter(|_| self.owner.is_none())
            .and_then(|path| codebase.origin(Side::New, path, &self.name));
        if let Some(origin) = origin {
            (self.name, self.path) = (origin.name, Some(origin.source.path.clone()));
        }
        self
    }
}

/// The files that hold a name.
struct Found {
    /// The nearest first.
    sources: Vec<Arc<Source>>,
    /// Files in a language with no symbols, or past a limit of the parser.
    plain: Vec<String>,
    /// Files that the budget left unparsed.
    unread: usize,
}

impl Found {
    fn of(codebase: &Codebase, names: &[&str], symbol: &Symbol, include: impl Fn(&str) -> bool + Sync) -> Self {
        let holders = codebase.holders(names, include);
        let (mut code, plain): (Vec<&Holder>, Vec<_>) =
            holders.iter().partition(|holder| Language::of(holder.path).is_some());
        code.sort_by_cached_key(|holder| {
            let defines = holder.hits.iter().any(|hit| hit.looks_defined);
            let is_owners = symbol.owner.as_ref().is_some_and(|owner| paths::is_named_after(holder.path, owner));
            (
                symbol.path.as_deref() != Some(holder.path),
                !is_owners,
                codebase.remoteness(holder.path) + 5 * usize::from(!defines),
            )
        });
        let sources = codebase.parse_within(&code, PARSE_BYTES);
        let unparsed = sources.iter().filter(|source| source.language.is_none()).map(|source| source.path.as_str());
        let plain = plain.iter().map(|holder| holder.path).filter(|path| !paths::is_prose(path)).chain(unparsed);
        Self { plain: plain.map(String::from).collect(), unread: code.len() - sources.len(), sources }
    }

    /// Those of the symbol's owner and file if there are any; else all of its name.
    fn definitions<'a>(&'a self, codebase: &Codebase, symbol: &'a Symbol) -> Vec<Target<'a>> {
        let mut all = Vec::new();
        for source in &self.sources {
            all.extend(source.definitions_of(&symbol.name).map(|definition| Target { source, definition }));
        }
        let is_owned = |target: &Target| {
            symbol.owner.as_deref().is_some_and(|owner| {
                target.definition.owner.as_deref().unwrap_or(paths::stem(&target.source.path)) == owner
            })
        };
        let is_in_file = |target: &Target| symbol.path.as_ref() == Some(&target.source.path);
        for narrows in [&is_owned as &dyn Fn(&Target) -> bool, &is_in_file] {
            if all.iter().any(narrows) {
                all.retain(narrows);
            }
        }
        let user = symbol.path.as_ref().and_then(|path| self.sources.iter().find(|source| source.path == *path));
        let mention =
            user.and_then(|user| Some((user, user.mentions.iter().find(|mention| user.name(mention) == symbol.name)?)));
        all.sort_by_cached_key(|target| {
            let doubt = mention.map_or(0.0, |(user, mention)| 1.0 - codebase.link(user, mention, *target));
            ((doubt * 10.0) as u8, codebase.remoteness(&target.source.path), target.definition.kind == Kind::Value)
        });
        all
    }

    /// What the answer leaves out.
    fn caveats(&self, codebase: &Codebase) -> String {
        let mut text = unsearched(codebase, |path| Language::of(path).is_some());
        if self.unread > 0 {
            text += &format!(
                "Cut: {} with this name, farther from the change, not read. Give path, or use grep_codebase.\n",
                count(self.unread, "file")
            );
        }
        if !self.plain.is_empty() {
            text += &format!(
                "Its text is also in files with no symbols: {}\n",
                list(self.plain.iter().map(|path| show_path(path)), 300)
            );
        }
        text
    }
}

pub(super) fn find_definition(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let symbol = Symbol::read(codebase, arguments)?;
    let found = Found::of(codebase, &[&symbol.name], &symbol, |_| true);
    let definitions = found.definitions(codebase, &symbol);
    if definitions.is_empty() {
        let removed = removed(codebase, &symbol);
        let removed = removed.definitions(codebase, &symbol);
        let old =
            removed.first().map(|target| format!("The change removed it. In the old version:\n{}", in_full(*target)));
        return Ok(old.unwrap_or_default() + &by_text(codebase, &symbol, "No definition found", |_| true)?);
    }
    let mut text = String::new();
    for (rank, target) in definitions.iter().take(MAX_DEFINITIONS).enumerate() {
        let is_full =
            rank == 0 || (rank < SHOWN_IN_FULL && text.len() + target.definition.bytes.len() < OUTPUT_CHARS / 3);
        let signature = || printable(&clip(&target.source.signature(target.definition), 120)).into_owned();
        text += &if is_full { in_full(*target) } else { format!("{}: `{}`\n", title(*target), signature()) };
    }
    if definitions.len() > MAX_DEFINITIONS {
        text += &format!("Cut: {MAX_DEFINITIONS} of {} definitions. Give Type.name or path.\n", definitions.len());
    }
    Ok(text + &found.caveats(codebase))
}

pub(super) fn find_callers(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let symbol = Symbol::read(codebase, arguments)?;
    uses(codebase, &symbol, false)
}

pub(super) fn find_tests_for(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let Some(asked) = arguments.text("symbol")? else {
        return tests_of_file(
            codebase,
            &known_path(codebase, &arguments.required("path").map_err(|_| "`symbol` is required.")?)?,
        );
    };
    match known_path(codebase, &asked) {
        Ok(path) => tests_of_file(codebase, &path),
        Err(error) if asked.contains('/') => Err(error),
        Err(_) => uses(codebase, &Symbol::read(codebase, arguments)?, true),
    }
}

fn uses(codebase: &Codebase, symbol: &Symbol, in_tests: bool) -> Outcome {
    let first = Found::of(codebase, &[&symbol.name], symbol, |_| true);
    let present = first.definitions(codebase, symbol);
    let removed = present.is_empty().then(|| removed(codebase, symbol));
    let targets = removed.as_ref().map_or(present, |old| old.definitions(codebase, symbol));
    let names = other_names(codebase, symbol, &first, &targets);
    let holds_tests = |path: &str| !in_tests || codebase.is_test(path) || path.ends_with(".rs");
    let again = (names.len() > 1 || (in_tests && first.unread > 0))
        .then(|| Found::of(codebase, &names.iter().map(String::as_str).collect::<Vec<_>>(), symbol, holds_tests));
    let found = again.as_ref().unwrap_or(&first);
    let mut candidates: Vec<(&Source, &Mention)> = Vec::new();
    for source in &found.sources {
        let aliases = source.aliases();
        let is_default = |local: &str| {
            source.imports.iter().any(|import| import.local.as_deref() == Some(local) && import.item == Item::Module)
        };
        let may_mean = |mention: &&Mention| {
            let name = source.name(mention);
            let is_renamed = || {
                aliases.get(name).is_some_and(|imported| names.contains(*imported) || *imported == "default")
                    || is_default(name)
            };
            (names.contains(name) || (!targets.is_empty() && !mention.is_member && is_renamed()))
                && (!in_tests || codebase.is_test(&source.path) || source.is_test_at(mention.line))
        };
        candidates.extend(source.mentions.iter().filter(may_mean).map(|mention| (&**source, mention)));
    }
    let weigh = |(source, mention): &(&Source, &Mention)| {
        targets
            .iter()
            .take(8)
            .map(|target| codebase.link(source, mention, *target))
            .reduce(f32::max)
            .unwrap_or(PLAUSIBLE)
    };
    let weighed =
        candidates.iter().take(MAX_WEIGHED_USES).map(|candidate| (weigh(candidate), candidate.0, candidate.1));
    let (mut likely, others): (Vec<_>, Vec<_>) = weighed.partition(|(link, ..)| *link >= PLAUSIBLE);
    let others = others.iter().filter(|(_, source, mention)| source.name(mention) == symbol.name).count();
    if likely.is_empty() {
        let tests = targets.first().filter(|_| in_tests).map(|target| test_files(codebase, &target.source.path));
        let nothing = if in_tests { "No test's code refers to it" } else { "No code refers to it" };
        return Ok(by_text(codebase, symbol, nothing, |path| !in_tests || codebase.is_test(path))?
            + &tests.unwrap_or_default());
    }
    likely.dedup_by_key(|(_, source, mention)| (source.path.as_str(), mention.line));
    let total =
        likely.len().max(candidates.len().saturating_sub(others) * usize::from(candidates.len() > MAX_WEIGHED_USES));
    likely.sort_by_cached_key(|(link, source, mention)| {
        (
            mention.usage == Usage::Import,
            codebase.remoteness(&source.path) + ((1.0 - link) * 10.0) as usize,
            mention.usage,
        )
    });
    likely.truncate(MAX_USES);
    likely.sort_by_cached_key(|(_, source, mention)| {
        (codebase.remoteness(&source.path), source.path.as_str(), mention.line)
    });
    let mut text = String::new();
    for uses in likely.chunk_by(|a, b| a.1.path == b.1.path) {
        text += &format!("{}\n", show_path(&uses[0].1.path));
        for (_, source, mention) in uses {
            let (line, place) = (source.line(mention.line), source.place(mention.line).map(Definition::label));
            let place = place.map(|place| format!("  (in {})", printable(&one_line(&place)))).unwrap_or_default();
            text += &format!(
                "{}|{}{place}\n",
                mention.line,
                around(line, line.find(source.name(mention)).unwrap_or_default())
            );
        }
    }
    if total > MAX_USES {
        text += &format!("Cut: {MAX_USES} of {total} uses. Give Type.name, or use grep_codebase with a path.\n");
    }
    if others > 0 {
        text += &format!("Left out: {} of the name that seem to mean something else.\n", count(others, "use"));
    }
    Ok(text + &found.caveats(codebase))
}

/// The words by which to find every user: the name, what re-exports call it, and the module of a default export.
fn other_names(codebase: &Codebase, symbol: &Symbol, found: &Found, targets: &[Target]) -> BTreeSet<String> {
    let mut names = BTreeSet::from([symbol.name.clone()]);
    for source in &found.sources {
        names.extend(
            source
                .aliases()
                .into_iter()
                .filter(|(_, imported)| *imported == symbol.name)
                .map(|(local, _)| local.into()),
        );
    }
    for Target { source, definition } in
        targets.iter().take(8).filter(|target| target.source.family() == Some(Family::JavaScript))
    {
        if codebase.origin(Side::New, &source.path, "default").is_some_and(|origin| origin.name == definition.name) {
            names.insert(paths::module_name(&source.path).into());
        }
    }
    names
}

/// The old versions of the changed files that held the name.
fn removed(codebase: &Codebase, symbol: &Symbol) -> Found {
    let reviewable = codebase.change().files.iter().filter(|file| file.excluded.is_none());
    let held = reviewable.filter(|file| codebase.snapshot().version_text(file, Side::Old).contains(&symbol.name));
    let sources = held.take(MAX_DEFINITIONS).filter_map(|file| codebase.version(file, Side::Old)).collect();
    Found { sources, plain: Vec::new(), unread: 0 }
}

fn by_text(codebase: &Codebase, symbol: &Symbol, nothing: &str, include: impl Fn(&str) -> bool + Sync) -> Outcome {
    let edge = |c: Option<char>| if c.is_some_and(|c| c.is_ascii() && is_word(c)) { r"(?-u:\b)" } else { "" };
    let (start, end) = (edge(symbol.name.chars().next()), edge(symbol.name.chars().next_back()));
    let word = regex(&format!("{start}{}{end}", regex::escape(&symbol.name)), false)?;
    Ok(format!("{nothing}, so this is a text search for {}:\n{}", symbol.name, grep(codebase, &word, include)))
}

fn tests_of_file(codebase: &Codebase, path: &str) -> Outcome {
    let tests = test_files(codebase, path);
    Ok(if tests.is_empty() {
        format!("No test file imports {} or is named after it. Ask for a symbol.", show_path(path))
    } else {
        tests
    })
}

/// The test files that are named after a file or import it, with their tests.
fn test_files(codebase: &Codebase, path: &str) -> String {
    let symbol = Symbol { name: paths::module_name(path).into(), owner: None, path: None };
    let importers = Found::of(codebase, &[&symbol.name], &symbol, |path| codebase.is_test(path));
    let importers = importers.sources.iter().filter(|source| codebase.imports_file(source, path));
    let all = codebase.files(Side::New).map(|file| file.path.as_str());
    let mut tests: Vec<&str> = all.filter(|test| codebase.is_test(test) && paths::is_named_after(test, path)).collect();
    tests.sort_by_key(|test| paths::distance(test, path));
    tests.extend(importers.map(|source| source.path.as_str()).filter(|test| !paths::is_named_after(test, path)));
    let has_own = codebase
        .source(Side::New, path)
        .is_some_and(|own| own.definitions.iter().any(|found| own.is_test_at(found.line)));
    tests.splice(..0, has_own.then_some(path));
    tests.retain(|test| !codebase.is_excluded(test));
    let mut text = String::new();
    for source in tests.iter().take(MAX_DEFINITIONS / 2).filter_map(|test| codebase.source(Side::New, test)) {
        let cases = source
            .definitions
            .iter()
            .filter(|found| found.is_code() && (source.path != path || source.is_test_at(found.line)));
        let cases = list(cases.map(|case| format!("{}:{}", printable(&one_line(&case.name)), case.line)), 600);
        text += &format!("Test file {}: {cases}\n", show_path(&source.path));
    }
    if tests.len() > MAX_DEFINITIONS / 2 {
        text += &format!("Cut: {} more. Ask for a symbol.\n", tests.len() - MAX_DEFINITIONS / 2);
    }
    text
}

fn title(Target { source, definition }: Target) -> String {
    let label = printable(&one_line(&definition.label())).into_owned();
    format!("{}:{}-{} {label}", show_path(&source.path), definition.lines.start(), definition.lines.end())
}

/// With the comment above it.
fn in_full(target @ Target { source, definition }: Target) -> String {
    let is_preamble = |line: &u32| {
        ["//", "/*", "*", "#", "@", "["].iter().any(|start| source.line(*line).trim_start().starts_with(start))
    };
    let first = (1..*definition.lines.start()).rev().take(12).take_while(is_preamble).last();
    let lines =
        (first.unwrap_or(*definition.lines.start())..=*definition.lines.end()).map(|line| (line, source.line(line)));
    let limit = if definition.kind == Kind::Function { FUNCTION_LINES } else { TYPE_LINES };
    let (body, last) = numbered_lines(lines.take(limit), LINE_CHARS, OUTPUT_CHARS * 2 / 3);
    let mut text = format!("{}\n{body}", title(target));
    if last < *definition.lines.end() {
        let is_member = |member: &&Definition| {
            member.line > last && member.parent.is_some_and(|parent| source.definitions[parent] == *definition)
        };
        let members = source
            .definitions
            .iter()
            .filter(is_member)
            .map(|member| format!("{}:{}", printable(&one_line(&member.name)), member.line));
        text += &format!("Cut. For more, read_file with start_line={}. {}\n", last + 1, list(members, 1000));
    }
    text
}
