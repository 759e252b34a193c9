//! The checks that read one file.

use shadow_domain::{change::Exclusion, settings::Review};

use crate::{codebase, codebase_with, expect, noise, run};

#[test]
fn secrets() {
    let token = format!("ghp_{}", noise(36));
    let key = format!("-----BEGIN {0}-----\n{1}\n{1}\n-----END {0}-----", "PRIVATE KEY", noise(64));
    let jwt = format!("eyJ{0}.eyJ{0}.{0}", noise(20));
    expect(
        "leaked-secret",
        &[
            ("a.py:2", &format!("== a.py\nx = 1\n+|token = '{token}'\n+|again = '{token}'")),
            ("tests/test_a.py:1", &format!("== +tests/test_a.py\ntoken = '{token}'")),
            ("deploy.pem:2", &format!("== +deploy.pem\n{key}")),
            (".env:1", &format!("== +.env\nID=AKIA{}\naws_secret_access_key={}", noise(16), noise(40))),
            ("", &format!("== a.py\ntoken = '{token}'\n+|x = 1")),
            ("", &format!("== a.py\n-|token = '{token}'\n== +b.py\nkey = \"{token}\"")),
            ("", &format!("== +README.md\nAKIA{}EXAMPLE ghp_{}", "IOSFODNN7", "x".repeat(36))),
            ("", &format!("== +a.py\nkey = 'sk-ant-{}'", "your-key-goes-right-here-please")),
            ("", &format!("== +tests/server.key\n{key}\n== +a.test.js\nconst t = '{jwt}'")),
        ],
    );
    let checked = run(&codebase(&format!("== +a.json\n{{\"a\": \"{token}\" \"b\"}}")), &Review::default());
    assert_eq!(checked.findings.len(), 2);
    assert!(!format!("{checked:?}").contains(&token[4..20]));
}

#[test]
fn conflict_markers() {
    let (open, close) = ("<".repeat(7), ">".repeat(7));
    let conflict = format!("{open} HEAD\na = 1\n=======\na = 2\n{close} topic");
    expect(
        "conflict-marker",
        &[
            ("a.py:1", &format!("== +a.py\n{conflict}")),
            ("a.py:2", &format!("== a.py\na = 2\n+|{close} topic")),
            ("CHANGES.md:2", &format!("== +CHANGES.md\nFix a conflict\n{conflict}")),
            ("", "== +a.rst\nHeading\n=======\n== +a.md\nHeading\n======="),
            ("", &format!("== +git.md\nA conflict looks so:\n```\n{conflict}\n```")),
            ("", &format!("== +test_a.py\nCONFLICT = '''\n{conflict}\n'''")),
            ("", &format!("== +tests/fixtures/a.txt\n{conflict}")),
            ("", &format!("== a.txt\n{conflict}\n+|more")),
        ],
    );
}

#[test]
fn exclusions_and_silence() {
    let case = format!("== +deps/a.json\n{{\"a\": \"ghp_{}\" \"b\"}}", noise(36));
    let count =
        |excluded, review: &Review| run(&codebase_with(&case, |file| file.excluded = excluded), review).findings.len();
    let kinds = [
        None,
        Some(Exclusion::LockFile),
        Some(Exclusion::Generated),
        Some(Exclusion::Ignored),
        Some(Exclusion::Dependency),
    ];
    assert_eq!(kinds.map(|excluded| count(excluded, &Review::default())), [2, 1, 1, 0, 0]);
    let silent = |check: &str, pattern: &str| Review {
        silence: [(check.into(), vec![pattern.into()])].into(),
        ..Review::default()
    };
    assert_eq!(count(None, &silent("leaked-secret", "deps/")), 1);
    assert_eq!(count(None, &silent("leaked-secret", "src/")), 2);
    let removal = codebase("== a.py\n-|def f(): pass\nx = 1\n== old/b.py\nfrom a import f");
    assert_eq!(run(&removal, &Review::default()).findings.len(), 1);
    assert_eq!(run(&removal, &silent("removed-definition", "old")).findings.len(), 0);
}

#[test]
fn bidirectional_characters() {
    expect(
        "bidi-character",
        &[
            ("a.js:1", "== +a.js\nif (level != 'user\u{202E} \u{2066}// admins\u{2069} \u{2066}') {}"),
            ("a.py:1", "== +a.py\nx = 'א\u{2067}' # hidden"),
            ("", "== +a.py\nx = '\u{2067}שלום\u{2069}'"),
            ("", "== +tests/urls.json\n[\"a\u{202E}b\"]"),
            ("", "== +locales/ar.json\n{\"a\": \"\u{202B}مرحبا\"}"),
            ("", "== a.py\n# \u{202E}\n+|x = '\\u202E'"),
        ],
    );
}

#[test]
fn workflows() {
    let step = |lines: &str| format!("== .github/workflows/a.yml\njobs:\n  a:\n    steps:\n{lines}");
    let at = |line: u32| format!(".github/workflows/a.yml:{line}");
    expect(
        "workflow-injection",
        &[
            (&at(4), &step("+|      - run: echo \"${{ github.event.issue.title }}\"")),
            (&at(6), &step("      - run: |\n          é\n+|          git log ${{ github.event.commits[0].message }}")),
            (&at(4), &step("+|      - run: echo ${{ github.head_ref || 'main' }}")),
            (&at(4), &step("+|      - run: echo '${{ toJSON(github.event) }}'")),
            (&at(5), &step("      - with:\n+|          script: say('${{ github.event['comment']['body'] }}')")),
            (&at(5), &step("      - env: {T: '${{ github.event.issue.body }}'}\n+|        run: echo ${{ env.T }}")),
            ("", &step("+|      - env:\n+|          T: ${{ github.event.issue.title }}\n+|        run: echo \"$T\"")),
            ("", &step("+|      - run: echo ${{ github.event.issue.number }} ${{ github.head_ref == 'a' }}")),
            ("", &step("+|      - run: echo ${{ contains(github.event.comment.body, '/go') }}")),
            ("", &step("+|      # run: echo ${{ github.head_ref }}\n+|      - name: ${{ github.head_ref }}")),
            ("", &step("-|      - run: echo ${{ github.head_ref }}\n+|      - run: echo a ${{ github.head_ref }}")),
        ],
    );
}

#[test]
fn data_files() {
    expect(
        "broken-syntax",
        &[
            ("a.json:2", "== a.json\n{\n-|\"a\": 1,\n+|\"a\": 1\n\"b\": 2\n}"),
            ("a.json:-3", "== a.json\n{\n\"a\": 1,\n-|\"b\": 2\n}"),
            ("package.json:1", "== +package.json\n{\"a\": 1} // no"),
            ("tsconfig.json:1", "== +tsconfig.json\n{\"a\": 1 \"b\": 2}"),
            ("", "== +tsconfig.json\n{/*/ why */ \"a\": 1 /**/}"),
            ("a.yml:2", "== a.yml\na: 1\n+|b: c: d"),
            ("a.toml:2", "== a.toml\na = 1\n+|a = 2"),
            ("", "== +tsconfig.json\n{\"a\": [\"//\\\"\",],}\n== +b.json\n// why\n{}\n== +c.json\n{}\n{}\n== +d.json"),
            ("", "== +a.yml\na: !Ref b\n---\nc: &x {d: 1}\ne: {<<: *x}"),
            ("", "== chart/a.yaml\na: 1\n+|{{- if .b }}\n+|b: 2\n+|{{- end }}\n== +b.yml\n<% a %>\nb: 1"),
            ("", "== +tests/fixtures/a.json\n{\n== +tests/invalid.toml\n=\n== b.json\n{\n+|,"),
            ("", &format!("== +a.yml\n{}\n== +a.toml\na = {0}", "[".repeat(9000) + &"]".repeat(9000))),
        ],
    );
}

#[test]
fn source_files() {
    expect(
        "broken-syntax",
        &[
            ("a.py:1", "== a.py\n-|def f(a):\n+|def f(a)\n    return a"),
            ("a.py:1", "== a.py\n-|def f(a):\n+|def f(a:\n    return a"),
            ("a.py:2", "== a.py\ndef f(a):\n+|    g(a, [1]\n    return a"),
            ("a.py:3", "== a.py\ndef f(a):\n    b = 1\n+|      c = 2\n    return a"),
            ("a.py:-2", "== a.py\nif a:\n-|    b = 1\nc = 2"),
            ("a.py:1", "== +a.py\nx = 'abc\ny = 1"),
            ("a.py:1", "== +a.py\nx = = 1"),
            ("a.js:-3", "== a.js\nfunction f() {\n  g();\n-|}"),
            ("a.ts:1", "== +a.ts\nconst a: number = ;"),
            ("a.rb:-3", "== a.rb\nclass A\n  def f\n-|  end\nend"),
            ("a.rb:3", "== a.rb\ndef f\nend\n+|end"),
            ("a.go:-3", "== a.go\npackage a\nfunc f() {\n-|}"),
            ("a.rs:2", "== a.rs\nfn f() {\n+|    g(1;\n}"),
            ("A.java:2", "== A.java\nclass A {\n+|  void f() { g(; }\n}"),
            ("lead", "== +a.js\n// @flow\nfunction f(a: ?string): void {}"),
            ("", "== +de.ts\n<?xml version='1.0'?>\n<TS>a)</TS>"),
            ("lead", "== +a.py\nlazy import json"),
            ("lead", "== +a.c\n#ifdef A\nif (a) {\n#else\nif (b) {\n#endif\n}"),
            ("", "== +a.py\nif a: b = 1; c = 2\nx = [\n  1,\n      2]\nclass A:\n  # why\n    pass"),
            ("", "== a.py\ndef f(:\n+|x = 1\n== +templates/b.py\ndef {{ name }}(:"),
        ],
    );
}

#[test]
fn duplicates() {
    expect(
        "duplicate-definition",
        &[
            ("a.py:2", "== a.py\ndef test_a(): pass\n+|def test_a(): pass"),
            ("a.py:2", "== a.py\nclass A:\n+|  def f(self): pass\n  def g(self): self.f()\n  def f(self): pass"),
            ("a.js:2", "== a.js\nfunction f() {}\n+|function f() {}"),
            ("a.ts:3", "== a.ts\nclass A {\n  f() {}\n+|  f() {}\n}"),
            ("a.rb:3", "== a.rb\nclass A\n  def f; end\n+|  def f; end\nend"),
            ("", "== a.py\ndef f(): pass\ndef f(): pass\n+|x = 1"),
            ("", "== +a.py\n@overload\ndef f(a: int): ...\n@overload\ndef f(a: str): ...\ndef f(a): pass"),
            ("", "== +a.py\nclass A:\n  @property\n  def x(self): pass\n  @x.setter\n  def x(self, v): pass"),
            (
                "",
                "== +a.py\nif a:\n  def f(): pass\nelse:\n  def f(): pass\n@g.register\ndef _(a): pass\n@g.register\ndef _(b): pass",
            ),
            ("", "== +a.py\ndef f(): pass\nold = f\ndef f(): pass\nclass A: pass\nclass A(A): pass"),
            (
                "",
                "== +a.ts\nfunction f(a: 1): void;\nfunction f(a: any) {}\nclass A { get x() {} set x(v) {} static g() {} g() {} }",
            ),
            ("", "== +a.rb\nclass A\n  def f; end\n  alias g f\n  def f; end\n  def self.f; end\nend"),
        ],
    );
}
