use shadow_domain::change::{Exclusion, Piece, Side};

use crate::{assert_holds, change, codebase, codebase_of, whole_brief};

/// Python functions of twelve lines each.
fn functions(count: usize, value: impl Fn(usize) -> String) -> String {
    let filler = |index: usize| (0..5).map(|line| format!("    step({index}, {line})\n")).collect::<String>();
    (0..count)
        .map(|index| format!("def job_{index}():\n{0}    value = {1}\n{0}", filler(index), value(index)))
        .collect()
}

#[test]
fn a_small_change_in_full() {
    let before = "from tax import rate\n\nclass Cart(Priced):\n    def add(self, item):\n        self.items = [item]\n\n\n\n\n    def total(self):\n        count = len(self.items)\n        return count\n";
    let after = before.replace("return count", "return count * rate()");
    let head = [
        ("pyproject.toml", "[project]\nrequires-python = \">=3.12\"\n"),
        ("cart.py", &after),
        ("gift.py", "class Gift(Priced):\n    def total(self):\n        return 0\n"),
        ("tax.py", "def rate(country=None):\n    return 2\n"),
        ("other/tax.py", "def rate():\n    return 3\n"),
        ("shop.py", "def pay(cart):\n    return cart.total()\n"),
        ("tests/test_cart.py", "def test_total():\n    assert Cart().total() == 0\n"),
    ];
    let expected = "\
The whole change has 1 file:
cart.py (+1 -1)
Declared toolchain: requires-python = \">=3.12\" (pyproject.toml)

Rows are line|text. `+` was added. `-` was removed, and has its line in the old version. `…` is lines left out.

## cart.py (+1 -1)
…
 3|class Cart(Priced):
…
 9|
 10|    def total(self):
 11|        count = len(self.items)
-12|        return count
+12|        return count * rate()
Also in this file: Cart{ add:4 }

## Siblings that did not change
gift.py:2-3 Gift.total: like Cart.total

## Callers, callees and tests (matched by name; not complete)
cart.py:4-5 Cart.add: sets items at 5
shop.py:1-2 pay: calls total at 2
tax.py:1-2 rate: `def rate(country=None):`
tests/test_cart.py: a test that names total
";
    assert_eq!(whole_brief(&codebase(&head, &[("cart.py", before)])), expected);
}

#[test]
fn users_of_what_was_removed_or_given_a_new_signature() {
    let user = "from lib import gone, grown, same, Box\nfrom old import lost\ndef a(): gone()\ndef b(): grown(1)\ndef c(): same()\ndef d(): lost()\ndef e(): Box()\n";
    let before = "def gone(): pass\ndef grown(\n    a,\n): pass\ndef same(): return 1\nclass Box:\n    def __init__(self): pass\n";
    let after =
        "def grown(\n    a,\n    b,\n): pass\ndef same(): return 2\nclass Box:\n    def __init__(self, size): pass\n";
    let head = [("lib.py", after), ("user.py", user), ("stranger.py", "from elsewhere import gone\ngone()\n")];
    let brief = whole_brief(&codebase(&head, &[("lib.py", before), ("old.py", "def lost(): pass\n")]));
    let present = [
        "a: calls gone at 3 (removed)",
        "b: calls grown at 4 (new signature)",
        "d: calls lost at 6 (removed)",
        "e: calls Box at 7 (new signature)",
        "c: calls same at 5\n",
        "old.py (deleted, +0 -1)\n-1|def lost",
    ];
    assert_holds(&brief, &present, &["stranger"]);
}

#[test]
fn a_later_push_costs_a_fraction() {
    let (before, after) = (functions(60, |_| "'old'".into()), functions(60, |index| format!("'new {index}'")));
    let codebase = codebase(&[("a.py", &after), ("b.py", &after)], &[("a.py", &before), ("b.py", &before)]);
    let whole = codebase.change().files[0].whole();
    let part = codebase.brief(&[Piece { rows: vec![whole.rows[30].clone()], ..whole }]);
    assert_holds(&part, &["b.py (+60 -60)", " 361|def job_30", "+367|    value = 'new 30'"], &["new 29", "## b.py"]);
    assert!(part.len() * 10 < whole_brief(&codebase).len(), "{}", part.len());
}

#[test]
fn a_push_gets_its_function_and_the_nearest_callers_but_no_outline() {
    let callers: String = (0..30).map(|index| format!("def use_{index}():\n    return job_7()\n")).collect();
    let callers = format!("from a import job_7\n{callers}");
    let before = functions(20, |_| "'old'".into());
    let after = functions(20, |index| if index == 7 { "'new'" } else { "'old'" }.into());
    let list = |value: &str| format!("{0}{value}\n{0}", "entry\n".repeat(20));
    let (old_list, new_list) = (list("old"), list("new"));
    let head = [("a.py", after.as_str()), ("b.py", &callers), ("list.yml", &new_list)];
    let codebase = codebase(&head, &[("a.py", &before), ("list.yml", &old_list)]);

    let push = codebase.push_brief(&codebase.change().files.iter().map(|file| file.whole()).collect::<Vec<_>>());

    let left_out = ["Also in this file", " 17|entry"];
    assert_holds(&push, &["./: a.py, list.yml", " 86|    step(7, 0)", " 96|    step(7, 4)", " 18|entry"], &left_out);
    assert_holds(&whole_brief(&codebase), &left_out, &[]);
    assert_eq!([&push, &whole_brief(&codebase)].map(|brief| brief.matches("calls job_7").count()), [8, 30]);
}

#[test]
fn removed_rows_that_are_left_out_leave_a_mark() {
    let codebase = codebase(&[("a.txt", "z\n")], &[("a.txt", "a\nb\nc\nd\nz\n")]);
    let brief = codebase.push_brief(&[Piece { path: "a.txt".into(), rows: vec![0..1, 2..4] }]);
    assert_holds(&brief, &["-1|a\n…\n-3|c\n-4|d\n 1|z\n"], &[]);
}

#[test]
fn a_namesake_is_no_user_of_a_new_signature() {
    let head = [
        ("src/a.rs", "fn values(all: bool) {}\n\n\n\n\nfn own() { values() }\n"),
        ("src/b.rs", "fn method(arg: Arg) { arg.values() }\nfn elsewhere() { utils::values() }\n"),
        ("src/c.rs", "fn by_path() { a::values() }\n"),
        ("src/utils.rs", "pub fn values() {}\n"),
    ];
    let brief = whole_brief(&codebase(&head, &[("src/a.rs", &head[0].1.replace("all: bool", ""))]));
    let users = ["own: calls values at 6 (new signature)", "by_path: calls values at 1 (new signature)"];
    assert_holds(&brief, &users, &["method: calls values at 1 (new", "elsewhere: calls values at 2 (new"]);
}

#[test]
fn changed_rows_outside_the_pieces_read_as_they_do_today() {
    let codebase = codebase(&[("a.txt", "A\nb\nC\n")], &[("a.txt", "a\nb\nc\n")]);
    let whole = codebase.change().files[0].whole();
    assert_holds(
        &codebase.brief(&[Piece { rows: whole.rows[1..].into(), ..whole }]),
        &[")\n 1|A\n 2|b\n-3|c\n+3|C\n"],
        &[],
    );
}

#[test]
fn huge_files_and_definitions_are_seen_through_a_window() {
    for (path, lines) in [("data.csv", 250_000), ("big.py", 250_000), ("long.py", 2000)] {
        let before =
            format!("def run():\n{}", (2..lines).map(|line| format!("    value = {line}\n")).collect::<String>());
        let after = before.replace("= 1000\n", "= 'changed'\n");
        let brief = whole_brief(&codebase(&[(path, &after)], &[(path, &before)]));
        assert_holds(&brief, &[" 990|", "+1000|    value = 'changed'", " 1010|"], &[" 900|"]);
        assert!(brief.len() < 2500, "{path}: {}", brief.len());
    }
}

#[test]
fn widening_is_bounded() {
    let body = |value: &str| format!("{0}    value = {value}\n{0}", "    step(with_some, long_arguments)\n".repeat(40));
    let file = |value: &str| (0..100).map(|index| format!("def job_{index}():\n{}", body(value))).collect::<String>();
    let brief = whole_brief(&codebase(&[("a.py", &file("2"))], &[("a.py", &file("1"))]));
    let hunks = 100 * (6 * 42 + 3 * 22);
    assert!((hunks * 3 / 2..2 * hunks + 12_000).contains(&brief.len()), "{}", brief.len());
    assert_eq!(brief.matches("value = 2").count(), 100);
}

#[test]
fn excluded_files_and_secrets_are_never_shown() {
    let after = format!("def run():\n    helper('{}{}')\n", "AKIA", "Q".repeat(16));
    let head = [("a.py", &*after), ("gen.py", "from a import run\ndef generated(): run()\n")];
    let old = [("a.py", "def run():\n    pass\n"), ("gen.py", "")];
    let mut change = change(&head, &old);
    change.files[1].excluded = Some(Exclusion::Generated);
    let codebase = codebase_of(&head, &old, change);
    let shown = whole_brief(&codebase) + &codebase.excerpt("gen.py", Side::New, 1..=2);
    assert_holds(&shown, &["gen.py (added, not shown: generated)", "[REDACTED"], &["QQQQ", "def generated", "gen.py:"]);
}

#[test]
fn long_file_lists_are_compact() {
    for (files, expected) in [(300, "src/part1/: f1.py (added), f101.py"), (5000, "src/part1/ (500)")] {
        let paths: Vec<String> = (0..files).map(|index| format!("src/part{}/f{index}.py", index % 10)).collect();
        let with = |text| paths.iter().map(|path| (&**path, text)).collect::<Vec<_>>();
        let list = codebase_of(&[], &[], change(&with("x\n"), &with(""))).file_list();
        assert_holds(&list, &[&format!("has {files} files"), expected], &[]);
        assert!(list.len() < 8200);
    }
}

#[test]
fn excerpts() {
    let before = functions(9, |_| "'old'".into());
    let after = functions(9, |index| if index % 4 == 0 { "'new'" } else { "'old'" }.into());
    let codebase = codebase(&[("a.py", &after), ("b.py", &before)], &[("a.py", &before), ("gone.py", &before)]);
    let present = [" 49|def job_4", "-55|    value = 'old'\n+55|    value = 'new'", " 60|", "+7|", "+103|"];
    assert_holds(&codebase.excerpt("a.py", Side::Old, 55..=55), &present, &["job_2"]);
    assert_holds(&codebase.excerpt("b.py", Side::New, 30..=31), &["not changed", " 25|def job_2", " 36|"], &["job_5"]);
    assert_holds(&codebase.excerpt("gone.py", Side::Old, 30..=30), &["-25|def job_2"], &[]);
    assert_holds(&codebase.excerpt("b.py", Side::New, 900..=u32::MAX), &[" 108|"], &[]);
    assert_holds(&codebase.excerpt("none.py", Side::New, 0..=0), &["no such text file"], &[]);
}

#[test]
fn the_overview_is_small() {
    let readme = format!("[![badge](x)](y)\n# Tool\n{}", "It does things, and does them well.\n".repeat(900));
    let paths: Vec<String> = (0..3000).map(|index| format!("docs/topic{}/page{index}.md", index % 200)).collect();
    let mut head = vec![("README.md", &*readme), ("src/a.py", "\n")];
    head.extend(paths.iter().map(|path| (&**path, "\n")));
    let overview = codebase(&head, &[]).overview();
    assert_holds(&overview, &["docs/ (3000), src/ (1)", "docs/topic0/page0.md", "starts:\n# Tool"], &["badge"]);
    assert!(overview.len() < 4000);
}
