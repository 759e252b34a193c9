use serde_json::{Value, json};
use shadow_code::Codebase;
use shadow_domain::{
    agent::Toolbox,
    change::{Change, Exclusion, Status},
    github::TreeEntry,
    settings,
};
use shadow_snapshot::{Builder, Snapshot};

use crate::{assert_holds, change, codebase, codebase_of};

/// A tool, its input, whether it succeeds, what it says, and what it does not.
type Case<'a> = (&'a str, Value, bool, &'a [&'a str], &'a [&'a str]);

fn check(codebase: &Codebase, cases: &[Case]) {
    for (tool, input, succeeds, present, absent) in cases {
        let result = codebase.call(tool, input);
        assert_eq!(result.is_ok(), *succeeds, "{tool} {input}: {result:?}");
        assert_holds(&result.unwrap_or_else(|error| error), present, absent);
    }
}

#[test]
fn read_file() {
    let long: String = (1..=500).map(|line| format!("line {line}\n")).collect();
    let wide = format!("{}end\n", "é".repeat(2000));
    let head = [
        ("src/long.txt", &*long),
        ("wide.txt", &wide),
        ("odd\n.txt", "a\rb\x0c\u{2028}\r\nc"),
        ("b.py", "new\n"),
        ("add.py", "x\n"),
    ];
    let old = [("a.py", "old\n"), ("gone.py", "was\n")];
    let mut change = change(&head, &[("b.py", "old\n"), ("gone.py", "was\n"), ("add.py", "")]);
    (change.files[1].status, change.files[1].old_path) = (Status::Renamed, Some("a.py".into()));
    check(
        &codebase_of(&head, &old, change),
        &[
            ("read_file", json!({"path": "src/long.txt"}), true, &["1-200 of 500", "start_line=201"], &["line 201"]),
            (
                "read_file",
                json!({"filePath": "./src/long.txt", "start": "7", "endLine": 8.0}),
                true,
                &["7|line 7\n8|line 8\n"],
                &["Cut", "line 9"],
            ),
            ("read_file", json!(r#"{"file": "/src/long.txt", "offset": 499, "limit": 1}"#), true, &["499-499"], &[]),
            ("read_file", json!({"path": "src/long.txt", "start_line": 501}), false, &["only 500 lines"], &[]),
            ("read_file", json!({"path": "src/long.txt", "start_line": "x"}), false, &["must be a number"], &[]),
            ("read_file", json!({"path": "wide.txt"}), true, &["has 2003 characters"], &["end"]),
            ("read_file", json!({"path": "wide.txt", "start_line": 1, "end_line": 1}), true, &["éend"], &[]),
            ("read_file", json!({"path": "odd\\n.txt"}), true, &["of 2", "1|a\\rb", "\n2|c"], &[]),
            (
                "read_file",
                json!({"path": "b.py", "side": "old"}),
                true,
                &["a.py (old version; now b.py)", "1|old"],
                &[],
            ),
            ("read_file", json!({"path": "gone.py"}), true, &["deletes it", "1|was"], &[]),
            ("read_file", json!({"path": "add.py", "side": "old"}), false, &["no old version"], &[]),
            ("read_file", json!({"path": "lib/lonk.txt"}), false, &["Near it: src/long.txt"], &[]),
            ("read_file", json!({"path": "../../etc/hosts"}), false, &["no file"], &["folder"]),
            ("read_file", json!({"path": "src"}), false, &["is a folder"], &[]),
            ("read_file", json!({}), false, &["`path` is required"], &[]),
            ("write_file", json!({}), false, &["no tool"], &[]),
        ],
    );
}

#[test]
fn what_is_not_text_says_what_it_is() {
    let mut builder = Builder::default();
    let absent =
        |path: &str, mode: &str, size| TreeEntry { path: path.into(), mode: mode.into(), sha: path.into(), size };
    let entries = [builder.add_file("a.png", b"\0"), absent("link", "120000", 1), absent("big.sql", "100644", 1 << 30)];
    check(
        &Codebase::new(builder.finish(&entries, []), Change::default(), Default::default()),
        &[
            ("read_file", json!({"path": "a.png"}), true, &["binary"], &[]),
            ("read_file", json!({"path": "link"}), true, &["symbolic link"], &[]),
            ("read_file", json!({"path": "big.sql"}), true, &["too large"], &[]),
            ("grep_codebase", json!({"pattern": "x"}), true, &["No matches", "Not searched", "big.sql"], &["a.png"]),
        ],
    );
}

#[test]
fn grep_and_list() {
    let (many, far) = ("hit\n".repeat(300), format!("{} needle", "x".repeat(5000)));
    let key = format!("key = '{}{}'\n", "AKIA", "Q".repeat(16));
    let names: Vec<String> = (0..400).map(|index| format!("z/part{}/f{index}.txt", index % 3)).collect();
    let mut head = vec![
        ("a/many.py", &*many),
        ("m/changed.py", "hit\n"),
        ("far.txt", &far),
        ("key.py", &key),
        ("x.lock", "hit\n"),
    ];
    head.extend(names.iter().map(|name| (&**name, "\n")));
    let old = [("m/changed.py", "miss\n"), ("x.lock", "miss\n")];
    let mut change = change(&head, &old);
    change.files[1].excluded = Some(Exclusion::LockFile);
    check(
        &codebase_of(&head, &old, change),
        &[
            (
                "grep_codebase",
                json!({"pattern": "^hit$"}),
                true,
                &["m/changed.py\n1|hit\na/many.py (25 of 300)", "Cut: 26 of 301", "review): x.lock"],
                &[],
            ),
            (
                "grep_codebase",
                json!({"query": "HIT", "glob": "m/*.py", "ignore_case": true}),
                true,
                &["1|hit"],
                &["many"],
            ),
            ("grep_codebase", json!({"pattern": "needle"}), true, &["1|…xx", "needle"], &[]),
            ("grep_codebase", json!({"pattern": "hit("}), false, &["not a valid regex"], &["No matches"]),
            ("grep_codebase", json!({"pattern": "hit", "path": "nowhere"}), false, &["No file's path"], &[]),
            ("grep_codebase", json!({"pattern": "AKIAQ"}), true, &["No matches"], &[]),
            ("grep_codebase", json!({"pattern": "key ="}), true, &["[REDACTED"], &["QQQQ"]),
            ("read_file", json!({"path": "x.lock"}), true, &["not shown: lock file"], &["hit"]),
            ("list_files", json!({"path": "*.py"}), true, &["3 files", "m/changed.py (changed)"], &["far.txt"]),
            ("list_files", json!({"directory": "z/"}), true, &["z/part0/ (134)", "Cut: 325 more"], &[]),
            ("list_files", json!({}), true, &["405 files", "z/ (400)", "far.txt"], &[]),
        ],
    );
}

#[test]
fn hints_rank_results() {
    let hints = settings::Codebase { src_dir: vec!["./z/".into()], ..Default::default() };
    let codebase =
        Codebase::new(Snapshot::of_files(&[("a/x.py", "hit"), ("z/x.py", "hit")], &[]), Change::default(), hints);
    assert_eq!(codebase.call("grep_codebase", &json!({"pattern": "hit"})).unwrap(), "z/x.py\n1|hit\na/x.py\n1|hit\n");
}

#[test]
fn symbols_follow_imports() {
    let head = [
        ("a/load.ts", "export function load() {\n  return 'first'\n}\nexport default function start() {}\n"),
        ("b/load.ts", "export function load() {\n  return 'second'\n}\n"),
        ("index.ts", "export {load as fetchAll} from './a/load'\n"),
        ("one.ts", "import {fetchAll as all} from './index'\nimport go from './a/load'\nall(1)\ngo(3)\n"),
        ("two.ts", "import {load} from './b/load'\nload(2)\n"),
        ("a/load.test.ts", "import {load} from './load'\ntest('loads', () => {\n  load(4)\n})\n"),
        ("job.lua", "function sweep() end\nload(5)\n"),
        (
            "shapes.py",
            "class Box:\n    def area(self):\n        return 'box'\nclass Disc:\n    def area(self):\n        return 'disc'\n",
        ),
        ("use.py", "from shapes import *\ngone(6)\n"),
        ("lib.rs", "fn sum() {}\nmod tests {\n    fn adds() {\n        sum();\n    }\n}\n"),
    ];
    let before = format!("{}def gone(n):\n    return 'was'\n", head[7].1);
    check(
        &codebase(&head, &[("shapes.py", &before)]),
        &[
            ("find_definition", json!({"symbol": "load", "path": "two.ts"}), true, &["second"], &["first"]),
            ("find_definition", json!({"symbol": "all", "path": "one.ts"}), true, &["first"], &["second"]),
            ("find_definition", json!({"name": "Disc::area()"}), true, &["shapes.py:5-6 Disc.area"], &["box"]),
            ("find_definition", json!({"symbol": "sweep"}), true, &["text search", "job.lua\n1|function sweep"], &[]),
            ("find_definition", json!({"symbol": "gone"}), true, &["The change removed it", "'was'"], &[]),
            ("find_definition", json!({"symbol": "()"}), false, &["must be a name"], &[]),
            (
                "find_callers",
                json!({"symbol": "load", "path": "a/load.ts"}),
                true,
                &["all(1)", "load(4)", "no symbols: job.lua", "Left out"],
                &["load(2)"],
            ),
            ("find_callers", json!({"symbol": "start"}), true, &["4|go(3)"], &["all(1)"]),
            ("find_callers", json!({"symbol": "gone"}), true, &["2|gone(6)"], &[]),
            ("find_callers", json!({}), false, &["`symbol` is required"], &[]),
            ("find_tests_for", json!({"symbol": "load"}), true, &["3|load(4)  (in test('loads'))"], &["two.ts"]),
            ("find_tests_for", json!({"path": "a/load.ts"}), true, &["a/load.test.ts: test('loads'):2"], &[]),
            ("find_tests_for", json!({"symbol": "sum"}), true, &["(in adds)"], &[]),
            ("find_tests_for", json!({"symbol": "area"}), true, &["No test's code refers to it"], &[]),
        ],
    );
}

#[test]
fn many_uses_are_cut_and_counted() {
    let text = format!("def ping(): pass\n{}", "ping()\n".repeat(100));
    check(
        &codebase(&[("a.py", &text)], &[]),
        &[("find_callers", json!({"symbol": "ping"}), true, &["Cut: 40 of 100"], &[])],
    );
}

#[test]
fn the_six_tools_are_described_briefly() {
    let specs = codebase(&[], &[]).specs();
    let names: Vec<&str> = specs.iter().map(|spec| &*spec.name).collect();
    assert_eq!(
        names,
        ["read_file", "grep_codebase", "find_definition", "find_callers", "find_tests_for", "list_files"]
    );
    assert!(specs.iter().map(|spec| spec.description.len() + spec.schema.to_string().len()).sum::<usize>() < 1400);
}
