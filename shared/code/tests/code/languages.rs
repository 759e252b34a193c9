//! Every language defines `total` in one file and calls it on the line marked `HERE` in another, which also
//! names it in a comment and in a string.

use serde_json::json;
use shadow_code::{MAX_PARSE_BYTES, Source, language_name};
use shadow_domain::{agent::Toolbox, change::Side};

use crate::{assert_holds, codebase, whole_brief};

struct Case {
    language: &'static str,
    library: (&'static str, &'static str),
    /// The library's named definitions.
    labels: &'static str,
    user: (&'static str, &'static str),
}

const CASES: &[Case] = &[
    Case {
        language: "python",
        library: (
            "cart.py",
            "LIMIT = 3\nclass Cart:\n    @cached\n    def total(self):\n        local = 1\n        return 41\n",
        ),
        labels: "LIMIT Cart Cart.total",
        user: ("shop.py", "def pay(cart):\n    # total\n    log('total()')\n    return f'{cart.total()}' # HERE\n"),
    },
    Case {
        language: "javascript",
        library: (
            "cart.js",
            "const fs = require('fs')\nfunction Cart() {}\nCart.prototype.total = function () {\n  const local = 1\n  return 41\n}\nconst api = { open: () => 1 }\nclass Bag { #size = 0; add() {} }\nmodule.exports = function make() {}\nexports.api = api\n",
        ),
        labels: "Cart Cart.total api api.open Bag Bag.#size Bag.add make",
        user: (
            "shop.jsx",
            "const pay = (cart) => {\n  // total\n  log('total()')\n  return <b>{cart.total()}</b> // HERE\n}\n",
        ),
    },
    Case {
        language: "typescript",
        library: (
            "cart.ts",
            "type Id = string\ninterface Priced { price: number }\nexport class Cart {\n  total(): number {\n    return 41\n  }\n}\n",
        ),
        labels: "Id Priced Priced.price Cart Cart.total",
        user: (
            "shop.tsx",
            "export function pay(cart: Cart) {\n  // total\n  log(`total()`)\n  return <b>{cart.total()}</b> // HERE\n}\n",
        ),
    },
    Case {
        language: "go",
        library: (
            "cart.go",
            "package shop\nconst Limit = 3\ntype Cart struct {\n\titems int\n}\nfunc (c *Cart) total() int {\n\tvar local = 1\n\treturn 41\n}\n",
        ),
        labels: "Limit Cart Cart.items Cart.total",
        user: (
            "shop.go",
            "package shop\nfunc pay(c *Cart) int {\n\t// total\n\tlog(\"total()\")\n\treturn c.total() // HERE\n}\n",
        ),
    },
    Case {
        language: "java",
        library: (
            "Cart.java",
            "class Cart {\n  int items = 0;\n  Cart() {}\n  int total() {\n    return 41;\n  }\n}\n",
        ),
        labels: "Cart Cart.items Cart.Cart Cart.total",
        user: (
            "Shop.java",
            "class Shop {\n  int pay(Cart c) {\n    // total\n    log(\"total()\");\n    return c.total(); // HERE\n  }\n}\n",
        ),
    },
    Case {
        language: "rust",
        library: (
            "cart.rs",
            "struct Cart<T> {\n    items: T,\n}\nimpl<T> Cart<T> {\n    fn total(&self) -> u32 {\n        41\n    }\n}\nenum Pay { Cash }\n",
        ),
        labels: "Cart Cart.items Cart.total Pay Pay.Cash",
        user: (
            "shop.rs",
            "fn pay(c: Cart) {\n    // total\n    log(\"total()\");\n    assert!(c.total() > 0); // HERE\n}\n",
        ),
    },
    Case {
        language: "c",
        library: (
            "cart.c",
            "#define LIMIT 3\nstruct cart {\n  int items;\n};\nint other(void);\nchar *total(struct cart *c) {\n  int local = 1;\n  return 41;\n}\n",
        ),
        labels: "LIMIT cart cart.items other total",
        user: (
            "shop.c",
            "int pay(struct cart *c) {\n  /* total */\n  log(\"total()\");\n  return total(c); // HERE\n}\n",
        ),
    },
    Case {
        language: "cpp",
        library: (
            "cart.cpp",
            "namespace shop {\nclass Bag {\n  int items;\n  ~Bag() {}\n};\nconst int& Cart::total() const {\n  return 41;\n}\n}\n",
        ),
        labels: "shop Bag Bag.items Bag.~Bag Cart.total",
        user: ("shop.cc", "int pay(Cart *c) {\n  // total\n  log(\"total()\");\n  return c->total(); // HERE\n}\n"),
    },
    Case {
        language: "csharp",
        library: (
            "Cart.cs",
            "namespace Shop;\nclass Cart {\n  int items = 0;\n  int Size { get; }\n  int total() {\n    return 41;\n  }\n}\n",
        ),
        labels: "Cart Cart.items Cart.Size Cart.total",
        user: (
            "Shop.cs",
            "class Shop {\n  int pay(Cart c) {\n    // total\n    Log(\"total()\");\n    return c.total(); // HERE\n  }\n}\n",
        ),
    },
    Case {
        language: "ruby",
        library: (
            "cart.rb",
            "class Cart\n  LIMIT = 3\n  def self.empty?; end\n  def total\n    local = 1\n    41\n  end\nend\n",
        ),
        labels: "Cart Cart.LIMIT Cart.empty? Cart.total",
        user: ("shop.rb", "def pay(cart)\n  # total\n  log 'total()'\n  cart.total # HERE\nend\n"),
    },
    Case {
        language: "php",
        library: (
            "Cart.php",
            "<?php\nclass Cart {\n  const LIMIT = 3;\n  private $items = 0;\n  function total() {\n    return 41;\n  }\n}\n",
        ),
        labels: "Cart Cart.LIMIT Cart.items Cart.total",
        user: (
            "shop.php",
            "<?php\nfunction pay($cart) {\n  // total\n  log('total()');\n  return $cart->total(); // HERE\n}\n",
        ),
    },
    Case {
        language: "kotlin",
        library: (
            "Cart.kt",
            "class Cart(val id: Int) {\n  val items = 0\n  fun total(): Int {\n    val local = 1\n    return 41\n  }\n}\n",
        ),
        labels: "Cart Cart.id Cart.items Cart.total",
        user: ("Shop.kt", "fun pay(c: Cart): Int {\n  // total\n  log(\"total()\")\n  return c.total() // HERE\n}\n"),
    },
    Case {
        language: "swift",
        library: (
            "Cart.swift",
            "struct Cart {\n  var items = 0\n  init() {}\n  func total() -> Int {\n    let local = 1\n    return 41\n  }\n}\n",
        ),
        labels: "Cart Cart.items Cart.init Cart.total",
        user: (
            "Shop.swift",
            "func pay(c: Cart) -> Int {\n  // total\n  log(\"total()\")\n  return c.total() // HERE\n}\n",
        ),
    },
    Case {
        language: "scala",
        library: (
            "Cart.scala",
            "class Cart(id: Int) {\n  val items = 0\n  def total(): Int = {\n    val local = 1\n    41\n  }\n}\n",
        ),
        labels: "Cart Cart.id Cart.items Cart.total",
        user: (
            "Shop.scala",
            "object Shop {\n  def pay(c: Cart): Int = {\n    // total\n    log(\"total()\")\n    c.total() // HERE\n  }\n}\n",
        ),
    },
];

#[test]
fn every_language_has_definitions() {
    for Case { language, library: (path, text), labels, .. } in CASES {
        assert_eq!(language_name(path), Some(*language));
        let source = Source::new(path, text.to_string());
        let found: Vec<String> = source.definitions.iter().filter(|d| d.is_named()).map(|d| d.label()).collect();
        assert_eq!(found.join(" "), *labels, "{language}");
    }
}

#[test]
fn every_language_tells_code_from_comments_and_strings() {
    for Case { library, user, .. } in CASES {
        let codebase = codebase(&[*library, *user], &[]);
        let callers = codebase.call("find_callers", &json!({"symbol": "total"})).unwrap();
        assert_holds(
            &callers,
            &[user.0, "HERE", "pay)"],
            &["og(", "log ", "/ total", "# total", "* total", "text search"],
        );
        let definition = codebase.call("find_definition", &json!({"symbol": "total"})).unwrap();
        assert_holds(&definition, &[library.0, "41"], &[user.0, "text search"]);
    }
}

#[test]
fn every_language_has_callers_and_callees_in_its_brief() {
    for Case { library, user, .. } in CASES {
        let before = library.1.replace("41", "40");
        let brief = whole_brief(&codebase(&[*library, *user], &[(library.0, &before)]));
        assert_holds(&brief, &[&format!("\n{}:", user.0), "pay: calls total at"], &["Unchanged users"]);

        let before = user.1.replace("HERE", "THERE");
        let brief = whole_brief(&codebase(&[*library, *user], &[(user.0, &before)]));
        assert_holds(&brief, &[&format!("\n{}:", library.0), "total: `"], &[]);
    }
}

#[test]
fn broken_cut_and_deeply_nested_text_does_no_harm() {
    for Case { library: (path, text), .. } in CASES {
        for end in (0..text.len()).step_by(7) {
            let source = Source::new(path, format!("é{}é", &text[..end]));
            assert!(source.definitions.iter().all(|found| found.lines.contains(&found.line)), "{path} cut at {end}");
        }
    }
    let nested = format!("{}1{}", "function f() { return [".repeat(3000), "] }".repeat(3000));
    assert_eq!(Source::new("deep.js", nested).definitions.len(), 32);
}

#[test]
fn a_file_past_the_limit_loses_only_its_symbols() {
    let text = "def f(): pass\n".repeat(MAX_PARSE_BYTES / 10);
    let source = Source::new("big.py", text);
    assert!(source.language.is_none() && source.definitions.is_empty());
    assert_eq!(source.line(7), "def f(): pass");
}

#[test]
fn the_old_version_parses_as_it_would_alone() {
    for Case { library: (path, new), user, .. } in CASES {
        let lines: Vec<&str> = new.split_inclusive('\n').collect();
        let without = (0..lines.len()).map(|at| [&lines[..at], &lines[at + 1..]].concat().concat());
        let longer = format!("{}{}", new.replace("41", "40 + 1"), user.1);
        for old in without.chain([longer, new.trim_end().into()]) {
            let reused = codebase(&[(path, new)], &[(path, &old)]).source(Side::Old, path).unwrap();
            let alone = Source::new(path, old.clone());
            assert_eq!((&reused.definitions, &reused.mentions), (&alone.definitions, &alone.mentions), "{old}");
        }
    }
}

#[test]
fn kotlin_that_ends_in_an_annotation_is_parsed() {
    for text in ["val a = 1\n@", "val a: Int\n  @Marked("] {
        assert!(Source::new("a.kt", text.into()).language.is_some(), "{text}");
    }
}
