//! Facts against a model's claims and suggestions.

use shadow_checks::{refute, suggestion_parses};
use shadow_domain::{
    finding::Finding,
    github::{CiCheck, CiState},
};

use crate::{codebase, noise};

type Ci<'a> = &'a [(&'a str, CiState)];

/// The finding is on the last line of the case's first file.
fn is_refuted(case: &str, title: &str, ci: Ci) -> bool {
    let codebase = codebase(case);
    let path = case.lines().next().unwrap().trim_start_matches(['=', ' ', '+']);
    let line = codebase.change().file(path).unwrap().lines;
    let finding = Finding { path: path.into(), line, title: title.into(), ..Finding::default() };
    let ci: Vec<CiCheck> = ci.iter().map(|(name, state)| CiCheck { name: name.to_string(), state: *state }).collect();
    refute(&codebase, &finding, &ci).is_some()
}

#[test]
fn names_that_are_defined() {
    let python = "== +a.py\nimport os\ndef f():\n  os.getcwd()";
    for (refuted, title, case) in [
        (true, "`os` is not imported", python),
        (true, "Missing import of os", python),
        (true, "NameError: name 'os' is not defined", python),
        (true, "Undefined function `g`", "== +a.py\ndef g(): pass\ng()"),
        (true, "`join` is used but never imported", "== +a.js\nimport {join} from 'path'\njoin(a)"),
        (true, "`fmt` is not imported", "== +a.go\npackage a\nimport (\n\t\"fmt\"\n)\nfunc f() { fmt.Println() }"),
        (true, "Missing import for `List`", "== +A.java\nimport java.util.List;\nclass A { List a; }"),
        (false, "`sys` is not imported", "== +a.py\nimport os  # sys\nsys.exit()"),
        (false, "`os` and `sys` are not imported", "== +a.py\nimport os\nos.f(sys)"),
        (false, "`os.nope` is not defined", python),
        (false, "`os` is not imported", "== +a.py\nif TYPE_CHECKING:\n  import os\nos.getcwd()"),
        (false, "`os` is not imported", "== +a.py\ndef g():\n  import os\nos.getcwd()"),
        (false, "`n` is undefined", "== +a.py\nn = 0\ndef f():\n  n += 1"),
        (false, "`g` is not defined", "== +a.py\ndef g(): pass\nx.g()"),
        (false, "`g` is not defined in `b`", "== +a.py\nfrom b import g\ng()"),
        (false, "`A` is not imported", "== +a.ts\nimport type {A} from './b'\nnew A()"),
        (false, "`user` is undefined", "== +a.js\nconst user = find()\nuser.go()"),
    ] {
        assert_eq!(is_refuted(case, title, &[]), refuted, "{title} in\n{case}");
    }
}

#[test]
fn builds_that_passed() {
    use CiState::{Failed, Inconclusive, Passed, Running};
    let go = |path: &str, first_line: &str| format!("== +{path}\n{first_line}\npackage a\n== go.mod\nmodule a");
    let (plain, claim) = (go("a.go", ""), "Ranging over an integer won't compile");
    let rust = |declaration: &str| format!("== +src/a.rs\nfn f() {{}}\n== src/lib.rs\n{declaration}\n== Cargo.toml");
    let cases: [(bool, &str, &str, Ci); 18] = [
        (true, claim, &plain, &[("build", Passed), ("lint", Passed)]),
        (true, "`min` is undefined", &plain, &[("test (ubuntu-latest)", Passed)]),
        (true, "Syntax error in let chain", &rust("pub mod a;"), &[("cargo build", Passed)]),
        (false, "Syntax error in let chain", &rust("#[cfg(windows)]\nmod a;"), &[("cargo build", Passed)]),
        (false, "Syntax error in let chain", &rust(""), &[("cargo build", Passed)]),
        (false, claim, &plain, &[]),
        (false, claim, &plain, &[("lint", Passed), ("build docs", Passed)]),
        (false, claim, &plain, &[("build", Passed), ("other", Failed)]),
        (false, claim, &plain, &[("build", Passed), ("other", Running)]),
        (false, claim, &plain, &[("build", Inconclusive)]),
        (false, claim, &go("a_windows.go", ""), &[("build", Passed)]),
        (false, claim, &go("a_test.go", ""), &[("build", Passed)]),
        (false, claim, &go("a.go", "//go:build cgo"), &[("build", Passed)]),
        (false, claim, &format!("{}\n== b/go.mod", go("b/a.go", "")), &[("build", Passed)]),
        (false, "Won't compile on Go 1.20", &plain, &[("build", Passed)]),
        (false, "Syntax error in the SQL query", &plain, &[("build", Passed)]),
        (false, "Undefined behavior from a data race", &plain, &[("build", Passed)]),
        (false, "`g` is not defined", "== +a.py\ng()", &[("build", Passed), ("test", Passed)]),
    ];
    for (refuted, title, case, ci) in cases {
        assert_eq!(is_refuted(case, title, ci), refuted, "{title} with {ci:?} in\n{case}");
    }
}

#[test]
fn releases_and_masks() {
    let (plain, masked) = ("== +a.py\nkey = '[REDACTED]'", format!("== +a.py\nkey = 'ghp_{}'", noise(36)));
    for (refuted, title, case) in [
        (true, "`actions/checkout@v9` does not exist", plain),
        (true, "Go 1.29 has not been released yet", plain),
        (true, "Non-existent model `gpt-7-mini`", plain),
        (true, "Python version 3.16 doesn’t exist", plain),
        (true, "The key is the placeholder `[REDACTED GitHub token]`", &masked),
        (false, "The key is the placeholder `[REDACTED]`", plain),
        (false, "The token is logged without being redacted", &masked),
        (false, "`tomllib` does not exist in Python 3.9", plain),
        (false, "Crashes when version 1.0 does not exist", plain),
        (false, "Model `Invoice` does not exist", plain),
    ] {
        assert_eq!(is_refuted(case, title, &[]), refuted, "{title}");
    }
}

#[test]
fn suggestions() {
    for (parses, path, text, lines, suggestion) in [
        (true, "a.py", "def f():\n    return 1", (2, None), "    return 2"),
        (false, "a.py", "def f():\n    return 1", (2, None), "    return (2"),
        (false, "a.py", "def f():\n    return 1", (2, None), "return 2"),
        (true, "a.js", "if (a) {\n  b()\n}", (1, Some(3)), ""),
        (false, "a.js", "if (a) {\n  b()\n}", (1, Some(2)), "b()\n"),
        (false, "a.json", "{\n\"a\": 1\n}", (2, None), "\"a\": 1,"),
        (true, "a.json", "{\n\"a\" 1\n", (2, None), "\"a\": 1"),
        (true, "a.txt", "a", (1, None), "("),
    ] {
        let suggested = Some(suggestion.into());
        let finding = Finding {
            path: path.into(),
            line: lines.0,
            end_line: lines.1,
            suggestion: suggested,
            ..Finding::default()
        };
        assert_eq!(
            suggestion_parses(&codebase(&format!("== +{path}\n{text}")), &finding),
            parses,
            "{suggestion:?} in {path}"
        );
    }
}
