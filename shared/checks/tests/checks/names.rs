//! The checks that follow a name across files.

use shadow_domain::settings::Review;

use crate::{codebase, expect, run};

#[test]
fn a_finding_names_its_users() {
    let case = "== p/a.py\n-|def load(): pass\n+|def read(): pass\n== p/b.py\nfrom .a import load\nload()\n== c.py\nimport p.a\np.a.load()";
    let findings = run(&codebase(case), &Review::default()).findings;
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!(finding.failure, "`p/a.py` no longer provides `load`, so its use at `c.py:2`, `p/b.py:1` fails.");
    let quotes: Vec<&str> = finding.evidence.iter().map(|evidence| evidence.quote.as_str()).collect();
    assert_eq!(quotes, ["def load(): pass", "p.a.load()", "from .a import load"]);
    assert_eq!(finding.also.len(), 2);
}

#[test]
fn removed_in_python() {
    let removal = "== p/a.py\n-|def f(): pass\nx = 1";
    expect(
        "removed-definition",
        &[
            ("p/a.py:-1", &format!("{removal}\n== b.py\ndef g():\n  from p.a import (x,\n    f as h)")),
            ("p/a.py:-1", &format!("{removal}\n== b.py\nfrom p import a\na.f()\n== p/__init__.py\nfrom . import a")),
            ("p/a.py:-1", &format!("{removal}\n== b.py\nfrom p import f\n== p/__init__.py\nfrom .a import *")),
            ("p/a.py:-1", &format!("{removal}\ndef g(): return f()")),
            (
                "p/a.py:-1",
                &format!(
                    "{removal}\ndef __getattr__(n):\n  if n == 'y': return globals()['x']\n== b.py\nfrom p.a import f"
                ),
            ),
            ("p/a.py:-1", "== p/a.py\n-|import json\nx = 1\n== b.py\nfrom p.a import json"),
            ("p/a.py:-1", "== -p/a.py\nx = 1\n== p/b.py\nfrom . import a\n== p/__init__.py"),
            ("p/a.py:-1", "== -p/a.py\nx = 1\n== b.py\nimport p.a"),
            ("p/c.py:1", "== p/a.py > p/c.py\nx = 1\n== p/b.py\nfrom .a import x"),
            ("p/q/b.py:1", "== p/b.py > p/q/b.py\nfrom .a import x\n== p/a.py\nx = 1"),
            ("lead", &format!("{removal}\nglobals().update(y)\n== b.py\nfrom p.a import f")),
            ("lead", &format!("{removal}\n+|from lib import *\n== b.py\nfrom p.a import f")),
            ("lead", &format!("{removal}\n+|def __getattr__(n): return {{'f': x}}[n]\n== b.py\nfrom p.a import f")),
            ("lead", "== -p/v.py\nx = 1\n== p/b.py\nfrom .v import x\n== .gitignore\n+|p/v.py"),
            ("lead", "== -typing.py\nx = 1\n== b.py\nimport typing"),
            ("", &format!("{removal}\n+|from .c import f\n== +p/c.py\ndef f(): pass\n== b.py\nfrom p.a import f")),
            ("", &format!("{removal}\n== b.py\ntry:\n  from p.a import f\nexcept ImportError:\n  f = None")),
            ("", &format!("{removal}\n== b.py\nfrom other import f\nfrom p import a\ndef g(a): a.f()  # p.a.f")),
            ("", "== p/a.py\nx = 1\n+|y = 2\n== b.py\nfrom p.a import f"),
            ("", "== a.py\n-|def any(x): pass\nany([])"),
            ("", "== p/a.py > p/a/__init__.py\nx = 1\n== b.py\nfrom p.a import x"),
            ("", "== p/__init__.py\n-|from . import a\nx = 1\n== p/a.py\n== b.py\nfrom p import a"),
        ],
    );
}

#[test]
fn removed_in_scripts() {
    expect(
        "removed-definition",
        &[
            ("a.ts:-1", "== a.ts\n-|export type T = 1\n+|export type U = 1\n== b.ts\nimport type {T} from './a.js'"),
            ("a.ts:-1", "== a.ts\n-|export const f = 1\n+|const f = 1\n== b.ts\nimport * as a from './a'\ng(a.f)"),
            (
                "a.ts:-1",
                "== a.ts\n-|export const f = 1\nexport const g = 1\n== index.ts\nexport * from './a'\n== b.ts\nimport {f} from '.'",
            ),
            (
                "index.ts:-1",
                "== a.ts\nexport const f = 1\n== index.ts\n-|export * from './a'\nexport {}\n== b.ts\nimport {f} from '.'",
            ),
            (
                "a.js:-1",
                "== a.js\n-|export default function f() {}\n+|export function f() {}\n== b.js\nimport g from './a'",
            ),
            ("a.js:-1", "== a.js\n-|function f() {}\n+|function g() {}\nmodule.exports = {f}"),
            (
                "a.js:-1",
                "== a.js\n-|module.exports = {f: 1}\n+|module.exports = {g: 1}\n== b.js\nconst {f} = require('./a')",
            ),
            ("a.js:-1", "== a.js\n-|exports.f = () => 1\nexports.g = 1\n== b.js\nconst a = require('./a')\na.f()"),
            ("a.js:-1", "== -a.js\nexports.f = 1\n== b.js\nrequire('./a')"),
            ("lead", "== a.js\n-|exports.f = 1\n+|Object.assign(exports, x)\n== b.js\nconst {f} = require('./a')"),
            ("", "== a.js > a.ts\nexport const f = 1\n== b.js\nimport {f} from './a.js'"),
            ("", "== a.js\n-|module.exports = {f: 1}\n+|module.exports = {...x}\n== b.js\nconst {f} = require('./a')"),
            ("", "== a.js\n-|exports.f = 1\nexports.g = 1\n== b.js\nconst a = require('./a')\nif (a.f) g()"),
            ("", "== a.ts\n-|export const f = 1\n+|export const {f} = x\n== b.ts\nimport {f} from './a'"),
            ("", "== a.js\n-|const {URL} = require('url')\nexports.f = new URL(x)"),
            ("", "== a.ts\n-|export const f = 1\nexport {}\n== b.ts\n// @ts-expect-error\nimport {f} from './a'"),
        ],
    );
}

#[test]
fn removed_in_ruby() {
    let rename = "== lib/m/a.rb\nmodule M\n-|  class A\n+|  class B\n    X = 1\n  end\nend";
    expect(
        "removed-definition",
        &[
            ("lib/m/a.rb:-2", &format!("{rename}\n== b.rb\nM::A.new(M::A::X)")),
            ("lib/m/a.rb:-2", &format!("{rename}\n== b.rb\nassert_raises(M::A) {{ f }}")),
            ("lib/m/a.rb:-2", &format!("{rename}\n== b.rb\nmodule M\n  class C < A; end\nend")),
            ("a.rb:-2", "== a.rb\nmodule A\n-|  def self.f(x); end\n+|  def self.g(x); end\nend\n== b.rb\nA.f(1)"),
            ("lib/a.rb:-1", "== -lib/a.rb\nclass A; end\n== lib/b.rb\nrequire_relative 'a'\nA.new"),
            ("", &format!("{rename}\n== b.rb\nmodule N\n  A.new\nend\nM::A if defined?(M::A)")),
            ("", &format!("{rename}\n+|M::A = M::B\n== b.rb\nM::A.new")),
            ("", "== lib/m/file.rb\nmodule M\n-|  class File; end\nend\n== b.rb\nmodule M\n  File.open(x)\nend"),
            ("lead", "== -config/initializers/x.rb\nmodule Rails; end\n== b.rb\nRails.env"),
            ("lead", "== a.rb\nclass A < Base\n-|  def self.find(x); end\nend\n== b.rb\nA.find(1)"),
        ],
    );
}

#[test]
fn calls_in_python() {
    let grown = "== a.py\n-|def f(x): pass\n+|def f(x, y): pass";
    let method =
        |name: &str| format!("== a.py\nclass Box:\n-|  def {name}(self, x): pass\n+|  def {name}(self, x, y): pass");
    expect(
        "changed-signature",
        &[
            ("a.py:1", &format!("{grown}\n== b.py\nfrom a import f as g\ng(1)")),
            ("a.py:1", &format!("{grown}\n== p/__init__.py\nfrom a import f\n== b.py\nimport p\np.f(x=1)")),
            ("a.py:1", "== a.py\n-|def f(x, y=1): pass\n+|def f(x, z=1): pass\nf(1, y=2)"),
            ("a.py:1", "== a.py\n-|def f(x, y=1): pass\n+|def f(x, *, y=1): pass\nf(1, 2)"),
            ("a.py:1", &format!("{grown}\ntry:\n  f(1)\nexcept ImportError:\n  pass")),
            ("a.py:1", &format!("{grown}\ndef g(self):\n  if not hasattr(self, 'a'):\n    f(1)")),
            ("a.py:1", "== a.py\n-|def f(x, y): pass\n+|def f(y, x): pass\nf(x, y)"),
            ("a.py:2", &format!("{}\n== b.py\nfrom a import Box\nBox(1)", method("__init__"))),
            (
                "a.py:2",
                &format!(
                    "{}\n== b.py\nfrom a import Box\nclass B(Box):\n  def __init__(self): super().__init__(1)",
                    method("__init__")
                ),
            ),
            ("a.py:2", &format!("{}\n== b.py\nimport a\nclass B(a.Box):\n  def g(self): self.put(1)", method("put"))),
            ("a.py:2", &format!("{}\n== b.py\nfrom a import Box\ndef g(b: Box): b.put(1)", method("put"))),
            (
                "a.py:2",
                &format!(
                    "{}\nclass B:\n  def __init__(self): self.b = Box()\n  def g(self): self.b.put(1)",
                    method("put")
                ),
            ),
            ("a.py:2", &format!("{}\n== b.py\ndef g(box): box.put_away(1)", method("put_away"))),
            ("lead", &format!("{}\n== b.py\ndef g(box): box.put(1)", method("put"))),
            ("lead", "== a.py\n@inject\n-|def f(x): pass\n+|def f(x, y): pass\nf(1)"),
            ("", &format!("{}\nBox.put(b, 1, 2)\nBox().put(1, y=2)", method("put"))),
            ("", &format!("{grown}\nf(1, 2)\nf(*a)\nf(1, **k)\ndef g(f): f(1)\nwith raises(TypeError):\n  f(1)")),
            ("", &format!("{grown}\nf()\n== b.py\nfrom other import f\nf(1)")),
            ("", "== a.py\n-|def f(x): pass\n+|def f(x, y=1, *a, **k): pass\nf(1)"),
        ],
    );
}

#[test]
fn calls_in_scripts() {
    expect(
        "changed-signature",
        &[
            (
                "a.ts:1",
                "== a.ts\n-|export const f = (x: 1) => x\n+|export const f = (x: 1, y: 2) => x\n== b.ts\nimport {f} from './a'\nf(1)",
            ),
            (
                "a.ts:1",
                "== a.ts\n-|export default function (x: 1) {}\n+|export default function () {}\n== b.ts\nimport g from './a'\ng(1)",
            ),
            (
                "a.ts:2",
                "== a.ts\nexport class A {\n-|  constructor() {}\n+|  constructor(x: 1) {}\n}\n== b.ts\nimport {A} from './a'\nnew A()",
            ),
            ("a.ts:2", "== a.ts\nclass A {\n-|  #f() {}\n+|  #f(x: 1) {}\n  g() { return () => this.#f() }\n}"),
            (
                "a.js:1",
                "== a.js\n-|function f(x) { return 1 }\n+|function f(x, y) { return y.size }\nmodule.exports = f\n== b.js\nconst g = require('./a')\ng(1)",
            ),
            (
                "a.js:1",
                "== a.js\n-|function f(x) {}\n+|function f(x, {y}) {}\nmodule.exports = {h: f}\n== b.js\nrequire('./a').h(1)",
            ),
            ("a.ts:1", "== a.ts\n-|function f() {}\n+|function f(x: 1) {}\ntry { f() } catch {}"),
            ("a.js:1", "== a.js\n-|function f(x) {}\n+|function f(log, x) {}\nf(x)"),
            ("lead", "== a.js\n-|function f(x) { return 1 }\n+|function f(x, y) { if (x) y.go() }\nf(1)"),
            ("lead", "== a.js\n-|function f(x) { return 1 }\n+|function f(x, y) { return y?.size }\nf(1)"),
            ("", "== a.js\n-|function f(x, y) {}\n+|function f(x) {}\nf(1, 2)"),
            ("", "== a.ts\n-|function f(x: 1) {}\n+|function f(this: A, x: 1, y?: 2, z = 3, ...r: 4[]) {}\nf(1)"),
            ("", "== a.ts\nfunction f(x: 1): void\n-|function f(x: 1) {}\n+|function f(x: 1, y: any) {}\nf(1)"),
            ("", "== a.ts\n-|function f() {}\n+|function f(x: 1) {}\nf(...a)\n{ const f = g; f() }\nh((f) => f())"),
        ],
    );
}

#[test]
fn calls_in_ruby() {
    let method =
        |name: &str, new: &str| format!("== a.rb\nclass Box\n-|  def {name}(x); end\n+|  def {name}({new}); end\nend");
    expect(
        "changed-signature",
        &[
            ("a.rb:2", &format!("{}\n== b.rb\nBox.put 1", method("self.put", "x, y"))),
            ("a.rb:2", &format!("{}\n== b.rb\nBox.new(1)", method("initialize", "x, y:"))),
            ("a.rb:2", &format!("{}\n== b.rb\nb = Box.new\nb.put(1)", method("put", ""))),
            ("a.rb:2", &format!("{}\n== b.rb\nclass B < Box\n  def g = put(a: 1)\nend", method("put", "x, y"))),
            ("a.rb:2", "== a.rb\nclass A\n-|  def f; end\n+|  def f(x); end\n  def g\n    f\n  end\nend"),
            ("a.rb:2", "== a.rb\ndescribe A do\n-|  def f; end\n+|  def f(x); end\n  it { f }\nend"),
            ("", "== a.rb\ndescribe A do\n-|  def f; end\n+|  def f(x); end\nend\ndescribe B do\n  it { f }\nend"),
            ("lead", &format!("{}\n== b.rb\nthing.put(1)", method("put", "x, y"))),
            (
                "",
                &format!(
                    "{}\n== b.rb\nBox.put(1, a: 2)\nBox.put(*a)\nOther::Box.new.take(1)",
                    method("self.put", "x, y")
                ),
            ),
            ("", &format!("{}\n== b.rb\nBox.put(1)", method("self.put", "w = 1, x, y: 2, &b"))),
            ("", "== a.rb\nclass A\n-|  def f; end\n+|  def f(x); end\n  def g(f)\n    f\n  end\nend"),
        ],
    );
}

#[test]
fn deep_nesting_and_cycles_end() {
    let (open, close) = ("[".repeat(5000), "]".repeat(5000));
    let deep = |path: &str, f: &str| format!("== {path}\n-|{f}\nx = {open}{close}\ny = a{}", ".b()".repeat(5000));
    expect(
        "removed-definition",
        &[
            ("", &deep("a.py", "def f(): pass")),
            ("", &deep("a.js", "function f() {}")),
            ("", &deep("a.rb", "def f; end")),
            ("", "== a.py\nfrom b import *\n-|def f(): pass\nclass A(A): pass\nA().f()\n== b.py\nfrom a import *\nf()"),
        ],
    );
}

#[test]
fn added_lines_alone_can_break_users() {
    let (function, user) = ("def f(\n  a,\n): pass", "\n== b.py\nfrom a import f\nf(1)");
    expect("removed-definition", &[("a.py:1", &format!("== a.py\n+|'''\n{function}\n+|'''{user}"))]);
    expect(
        "changed-signature",
        &[
            ("a.py:3", &format!("== a.py\ndef f(\n  a,\n+|  b,\n): pass{user}")),
            ("a.ts:3", "== a.ts\nfunction f(\n  a: number,\n+|  b: number,\n) {}\nf(1);"),
            ("", &format!("== a.py\n+|import os\n{function}\n+|def g(b): pass{user}")),
        ],
    );
}
