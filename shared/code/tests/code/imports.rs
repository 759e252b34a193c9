use shadow_code::{Source, imports::Item};
use shadow_domain::change::Side;

use crate::codebase;

#[test]
fn statements_are_read_name_by_name() {
    let cases = [
        ("a.py", "import a.b, c as d\nfrom ..e import f as g, h\nfrom . import *", "a.b>a.b c>d ..e:f>g ..e:h>h .:*>"),
        ("a.ts", "import d, {a as b} from 'm'\nimport * as n from 'm'\nimport 'x'", "m:default>d m:a>b m>n x>"),
        ("a.ts", "export {a as b} from 'm'\nexport * from 'n'\nexport const c = 1", "m:a>b n:*>"),
        ("a.js", "const {a, b: c} = require('m'), d = require('n').e\nrequire(x)", "m:a>a m:b>c n:e>d"),
        ("a.js", "const p = import('m')\nconst {q} = await import('n')", "m> n:q>q"),
        ("a.rb", "require_relative 'b/c'\nrequire 'json'\nrequire \"#{x}/y\"", "./b/c:*> json:*>"),
    ];
    for (path, text, expected) in cases {
        let source = Source::new(path, text.into());
        let shown = source.imports.iter().map(|import| {
            let item = match &import.item {
                Item::Module => String::new(),
                Item::All => ":*".into(),
                Item::Name(name) => format!(":{name}"),
            };
            format!("{}{item}>{}", import.module, import.local.as_deref().unwrap_or_default())
        });
        assert_eq!(shown.collect::<Vec<_>>().join(" "), expected, "{text}");
    }
}

#[test]
fn modules_resolve_to_files() {
    let empty = "api/src/app/__init__.py api/src/app/db.py api/src/app/json.py jobs/app/__init__.py jobs/app/db.py \
        scripts/json.py web/src/a.ts web/src/lib/b.tsx web/src/lib/index.js packages/ui/src/index.ts \
        packages/ui/src/forms/field.ts packages/old/main.js lib/gem/a.rb lib/gem/b.rb";
    let mut files: Vec<(&str, &str)> = empty.split_whitespace().map(|path| (path, "\n")).collect();
    files.extend([
        (
            "tsconfig.base.json",
            r#"{/* a */ "compilerOptions": {"paths": {"@/*": ["web/src/*"],}, // b
            },}"#,
        ),
        ("web/tsconfig.json", r#"{"extends": "../tsconfig.base"}"#),
        ("loop/tsconfig.json", r#"{"extends": "./tsconfig.json"}"#),
        ("web/package.json", r##"{"imports": {"#lib/*": "./src/lib/*.js"}}"##),
        (
            "packages/ui/package.json",
            r#"{"name": "@x/ui", "exports": {".": {"import": "./dist/index.js"}, "./*": "./dist/forms/*.js"}}"#,
        ),
        ("packages/old/package.json", r#"{"name": "old", "main": "main.js"}"#),
    ]);
    let codebase = codebase(&files, &[]);
    let cases = [
        ("api/tests/t.py", "app.db", Some("api/src/app/db.py")),
        ("jobs/run.py", "app.db", Some("jobs/app/db.py")),
        ("api/src/app/db.py", "json", None),
        ("scripts/run.py", "json", Some("scripts/json.py")),
        ("api/src/app/db.py", ".json", Some("api/src/app/json.py")),
        ("api/src/app/db.py", ".", Some("api/src/app/__init__.py")),
        ("api/src/app/db.py", ".......x", None),
        ("web/src/a.ts", "./lib/b.js", Some("web/src/lib/b.tsx")),
        ("web/src/a.ts", "./lib", Some("web/src/lib/index.js")),
        ("web/src/a.ts", "@/lib/b", Some("web/src/lib/b.tsx")),
        ("web/src/a.ts", "#lib/b", Some("web/src/lib/b.tsx")),
        ("web/src/a.ts", "@x/ui", Some("packages/ui/src/index.ts")),
        ("web/src/a.ts", "@x/ui/field", Some("packages/ui/src/forms/field.ts")),
        ("web/src/a.ts", "old", Some("packages/old/main.js")),
        ("web/src/a.ts", "react", None),
        ("web/src/a.ts", "../../../x", None),
        ("loop/a.ts", "react", None),
        ("lib/gem/a.rb", "./b", Some("lib/gem/b.rb")),
        ("spec/a_spec.rb", "gem/a", Some("lib/gem/a.rb")),
    ];
    for (from, module, expected) in cases {
        assert_eq!(codebase.resolve(Side::New, from, module).as_deref(), expected, "{module} from {from}");
    }
}

#[test]
fn the_base_tree_has_deleted_files_and_lacks_added_ones() {
    let codebase = codebase(&[("kept.py", "\n"), ("new.py", "\n")], &[("new.py", ""), ("gone.py", "\n")]);
    let found = |side| ["kept", "new", "gone"].map(|module| codebase.resolve(side, "a.py", module).is_some());
    assert_eq!(found(Side::New), [true, true, false]);
    assert_eq!(found(Side::Old), [true, false, true]);
    assert_eq!(codebase.files(Side::Old).map(|file| &*file.path).collect::<Vec<_>>(), ["kept.py", "gone.py"]);
}

#[test]
fn names_are_followed_through_re_exports() {
    let files = [
        ("index.ts", "export * from './index'\nexport * from './mid'\nexport {default as Main} from './impl'"),
        ("mid.ts", "export {shown as outer} from './impl'"),
        ("impl.ts", "function inner() {}\nexport {inner as shown}\nexport default class Engine {}"),
        ("pkg/__init__.py", "from .core import *\n"),
        ("pkg/core.py", "def run(): pass\n"),
    ];
    let codebase = codebase(&files, &[]);
    let origin = |path, name| codebase.origin(Side::New, path, name).map(|o| format!("{} {}", o.source.path, o.name));
    assert_eq!(origin("index.ts", "outer").as_deref(), Some("impl.ts inner"));
    assert_eq!(origin("index.ts", "Main").as_deref(), Some("impl.ts Engine"));
    assert_eq!(origin("pkg/__init__.py", "run").as_deref(), Some("pkg/core.py run"));
    assert_eq!(origin("index.ts", "missing"), None);
}
