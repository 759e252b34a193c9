//! What to look for: a few lines for each lens, and the pitfalls of just the languages in the shard.

use shadow_agents::context;
use shadow_code::language_name;
use shadow_domain::{finding::SECURITY_LENS, settings::Review};

const LENSES: [(&str, &str); 6] = [
    (
        "correctness",
        "Wrong results, crashes, hangs, lost or corrupted data, leaked resources, races, swallowed errors, and broken callers or \
         compatibility.",
    ),
    (
        SECURITY_LENS,
        "Injection (also of a separator into any joined or encoded value), path traversal, request forgery, unsafe deserialization, missing or weakened authentication, authorization or \
         validation, exposed secrets, misused cryptography, and unbounded work on outside input. Give the `cwe`, and in the \
         hypothesis the path from the source that an attacker controls to the sink. No such path, no finding.",
    ),
    (
        "performance",
        "Work that grows faster than its input, a query or request inside a loop, blocking on an async path, unbounded memory, \
         and needless copying in a hot path. Say at which size it hurts.",
    ),
    (
        "design",
        "Logic that the repository already has and the change writes again, a dependency that points the wrong way, an \
         interface that invites misuse, and state that can fall out of step. Cite the existing code that shows the better way.",
    ),
    (
        "tests",
        "A test that cannot fail, asserts the wrong thing, or depends on timing or order; a weakened assertion; and new \
         behaviour with a risky branch that no test reaches. Name the bug that would slip through.",
    ),
    (
        "accessibility",
        "Controls without a name or role, images without alternative text, what a keyboard cannot reach, lost focus, meaning \
         carried by colour alone, and misused ARIA. Say who is shut out.",
    ),
];

/// Languages, a lens, and its pitfalls there.
const PITFALLS: [(&[&str], &str, &str); 20] = [
    (
        &["python"],
        "correctness",
        "`0`, `\"\"` or `[]` taken for `None`; mutable defaults; spent iterators; late-bound closures; a missing `await`; `str` against `bytes`",
    ),
    (
        &["python"],
        SECURITY_LENS,
        "`shell=True`, `pickle`, `yaml.load`, formatted SQL, `os.path.join` with an absolute part",
    ),
    (
        &["javascript", "typescript"],
        "correctness",
        "`||` where `0`, `\"\"` or `false` is valid; unawaited or unhandled promises; a callback called twice or never; lost `this`; shared objects mutated; casts that hide `undefined`",
    ),
    (
        &["javascript", "typescript"],
        SECURITY_LENS,
        "prototype pollution, raw HTML, `exec`, backtracking regular expressions, open redirects",
    ),
    (
        &["go"],
        "correctness",
        "shadowed or dropped `err`; nil maps and typed nil; slices that share an array; bytes against runes; copied locks; leaked goroutines; pooled objects not reset",
    ),
    (
        &["go"],
        SECURITY_LENS,
        "`filepath.Join` with outside input, `text/template` for HTML, unbounded reads, trusted proxy headers",
    ),
    (
        &["java", "kotlin", "scala"],
        "correctness",
        "null from a look-up or a platform type; `equals` without `hashCode`; a collection changed while iterated; shallow copies; unclosed resources; default locale or charset; overflow",
    ),
    (
        &["java", "kotlin", "scala"],
        SECURITY_LENS,
        "XML external entities, native deserialization, concatenated queries, archive paths",
    ),
    (
        &["rust"],
        "correctness",
        "a panic from `unwrap`, indexing or slicing off a character boundary; unsigned underflow; truncating `as`; a lock held across `await`; a wildcard arm hiding a new variant; code behind another feature flag",
    ),
    (
        &["rust"],
        SECURITY_LENS,
        "`unsafe` whose invariant callers can break, allocation sized by input, `Path::join` with an absolute part",
    ),
    (
        &["c", "cpp"],
        "correctness",
        "lifetimes and ownership on error paths; invalidated iterators and views; use after move; signed against unsigned; uninitialised fields",
    ),
    (
        &["c", "cpp"],
        SECURITY_LENS,
        "bounds, overflow in size arithmetic, use after free, format strings, missing terminators",
    ),
    (
        &["csharp"],
        "correctness",
        "`async void` and blocking on tasks; deferred queries run twice; missing `Dispose`; culture-sensitive parsing; copied structs",
    ),
    (
        &["csharp"],
        SECURITY_LENS,
        "interpolated SQL, type names in deserialization, over-posting, a missing `[Authorize]`",
    ),
    (
        &["ruby"],
        "correctness",
        "`nil` from bang methods and look-ups; symbol against string keys; keyword against hash arguments; frozen or shared strings; memoised `false`",
    ),
    (
        &["ruby"],
        SECURITY_LENS,
        "interpolated queries and commands, `send` and `constantize`, `html_safe`, mass assignment, `^` and `$` in validations",
    ),
    (
        &["php"],
        "correctness",
        "loose comparison; `empty(\"0\")`; `false` against `0` from a search; references left by `foreach`; renumbered keys",
    ),
    (
        &["php"],
        SECURITY_LENS,
        "`unserialize`, variable includes, unescaped output, concatenated SQL, loose comparison of tokens",
    ),
    (
        &["swift"],
        "correctness",
        "forced unwraps; retain cycles in closures; UI off the main actor; a continuation resumed twice or never",
    ),
    (&["swift"], SECURITY_LENS, "secrets outside the keychain, disabled trust checks, unchecked URL schemes"),
];

pub(crate) fn describe(chosen: &[String], review: &Review, paths: &[&str]) -> String {
    let present: Vec<&str> = paths.iter().filter_map(|path| language_name(path)).collect();
    let lens = |name: &String| {
        let built_in = || LENSES.iter().find(|(known, _)| known == name).map(|(_, text)| *text);
        let text = review.custom_lenses.get(name).map(String::as_str).or_else(built_in).unwrap_or_default();
        let pitfalls = PITFALLS.iter().filter(|(_, lens, _)| lens == name).filter_map(|(languages, _, pitfalls)| {
            Some(format!(" In {}: {pitfalls}.", languages.iter().find(|language| present.contains(language))?))
        });
        format!("`{name}`: {}{}", text.trim(), pitfalls.collect::<String>())
    };
    context::section("Lenses. Report only what falls under one of these", &context::join(chosen.iter().map(lens)))
}
