//! The languages that have symbols. Each is a row of node kinds, which one cursor walks: compiling a tree-sitter
//! query for a large grammar can take longer than a whole small review.

use crate::{
    paths,
    source::Kind::{self, Callback, Extension, Function, Namespace, Type, Value},
};

/// Languages whose files can refer to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Python,
    /// With TypeScript.
    JavaScript,
    Ruby,
    Go,
    Jvm,
    Rust,
    /// With C++.
    C,
    CSharp,
    Php,
    Swift,
}

/// A node kind that defines something, what it defines, and the way to its name: steps apart by `/`, each a field
/// or else a child's kind.
pub(crate) type Rule = (&'static str, Kind, &'static str);

pub struct Language {
    pub name: &'static str,
    pub family: Family,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) definitions: &'static [Rule],
    /// Node kinds that may be imports.
    pub(crate) imports: &'static [&'static str],
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = paths::extension(path);
        LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
    }
}

pub fn language_name(path: &str) -> Option<&'static str> {
    // Headers are parsed as C++, whose grammar reads both.
    if paths::extension(path) == "h" { Some("c") } else { Language::of(path).map(|language| language.name) }
}

const SCRIPT: &[Rule] = &[
    ("function_declaration", Function, "name"),
    ("generator_function_declaration", Function, "name"),
    ("function_expression", Function, "name"),
    ("function_signature", Function, "name"),
    ("method_definition", Function, "name"),
    ("method_signature", Function, "name"),
    ("abstract_method_signature", Function, "name"),
    ("class_declaration", Type, "name"),
    ("abstract_class_declaration", Type, "name"),
    ("class", Type, "name"),
    ("interface_declaration", Type, "name"),
    ("type_alias_declaration", Type, "name"),
    ("enum_declaration", Type, "name"),
    ("internal_module", Namespace, "name"),
    ("variable_declarator", Value, "name"),
    ("assignment_expression", Value, "left"),
    ("pair", Value, "key"),
    ("field_definition", Value, "property"),
    ("public_field_definition", Value, "name"),
    ("property_signature", Value, "name"),
    ("call_expression", Callback, "function"),
];
const SCRIPT_IMPORTS: &[&str] = &["import_statement", "export_statement", "call_expression"];

const C: &[Rule] = &[
    ("function_definition", Function, "declarator"),
    ("preproc_function_def", Function, "name"),
    ("struct_specifier", Type, "name"),
    ("class_specifier", Type, "name"),
    ("union_specifier", Type, "name"),
    ("enum_specifier", Type, "name"),
    ("type_definition", Type, "declarator"),
    ("alias_declaration", Type, "name"),
    ("namespace_definition", Namespace, "name"),
    ("declaration", Value, "declarator"),
    ("field_declaration", Value, "declarator"),
    ("enumerator", Value, "name"),
    ("preproc_def", Value, "name"),
];

static LANGUAGES: [Language; 15] = [
    Language {
        name: "python",
        family: Family::Python,
        extensions: &["py", "pyi"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        definitions: &[
            ("function_definition", Function, "name"),
            ("class_definition", Type, "name"),
            ("assignment", Value, "left"),
        ],
        imports: &["import_statement", "import_from_statement"],
    },
    Language {
        name: "javascript",
        family: Family::JavaScript,
        extensions: &["js", "jsx", "mjs", "cjs"],
        grammar: || tree_sitter_javascript::LANGUAGE.into(),
        definitions: SCRIPT,
        imports: SCRIPT_IMPORTS,
    },
    Language {
        name: "typescript",
        family: Family::JavaScript,
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        definitions: SCRIPT,
        imports: SCRIPT_IMPORTS,
    },
    Language {
        name: "typescript",
        family: Family::JavaScript,
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        definitions: SCRIPT,
        imports: SCRIPT_IMPORTS,
    },
    Language {
        name: "go",
        family: Family::Go,
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        definitions: &[
            ("function_declaration", Function, "name"),
            ("method_declaration", Function, "name"),
            ("method_elem", Function, "name"),
            ("type_spec", Type, "name"),
            ("type_alias", Type, "name"),
            ("const_spec", Value, "name"),
            ("var_spec", Value, "name"),
            ("field_declaration", Value, "name"),
        ],
        imports: &["import_spec"],
    },
    Language {
        name: "java",
        family: Family::Jvm,
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        definitions: &[
            ("method_declaration", Function, "name"),
            ("constructor_declaration", Function, "name"),
            ("compact_constructor_declaration", Function, "name"),
            ("class_declaration", Type, "name"),
            ("interface_declaration", Type, "name"),
            ("enum_declaration", Type, "name"),
            ("record_declaration", Type, "name"),
            ("annotation_type_declaration", Type, "name"),
            ("field_declaration", Value, "declarator"),
            ("constant_declaration", Value, "declarator"),
            ("enum_constant", Value, "name"),
        ],
        imports: &["import_declaration"],
    },
    Language {
        name: "rust",
        family: Family::Rust,
        extensions: &["rs"],
        grammar: || tree_sitter_rust::LANGUAGE.into(),
        definitions: &[
            ("function_item", Function, "name"),
            ("function_signature_item", Function, "name"),
            ("macro_definition", Function, "name"),
            ("struct_item", Type, "name"),
            ("enum_item", Type, "name"),
            ("union_item", Type, "name"),
            ("trait_item", Type, "name"),
            ("type_item", Type, "name"),
            ("impl_item", Extension, "type"),
            ("mod_item", Namespace, "name"),
            ("const_item", Value, "name"),
            ("static_item", Value, "name"),
            ("field_declaration", Value, "name"),
            ("enum_variant", Value, "name"),
        ],
        imports: &["use_declaration"],
    },
    Language {
        name: "c",
        family: Family::C,
        extensions: &["c"],
        grammar: || tree_sitter_c::LANGUAGE.into(),
        definitions: C,
        imports: &["preproc_include"],
    },
    Language {
        name: "cpp",
        family: Family::C,
        extensions: &["cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "ipp"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        definitions: C,
        imports: &["preproc_include"],
    },
    Language {
        name: "csharp",
        family: Family::CSharp,
        extensions: &["cs"],
        grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
        definitions: &[
            ("method_declaration", Function, "name"),
            ("constructor_declaration", Function, "name"),
            ("local_function_statement", Function, "name"),
            ("property_declaration", Function, "name"),
            ("class_declaration", Type, "name"),
            ("struct_declaration", Type, "name"),
            ("interface_declaration", Type, "name"),
            ("record_declaration", Type, "name"),
            ("enum_declaration", Type, "name"),
            ("delegate_declaration", Type, "name"),
            ("field_declaration", Value, "variable_declaration/variable_declarator"),
            ("enum_member_declaration", Value, "name"),
        ],
        imports: &["using_directive"],
    },
    Language {
        name: "ruby",
        family: Family::Ruby,
        extensions: &["rb", "rake", "gemspec", "ru"],
        grammar: || tree_sitter_ruby::LANGUAGE.into(),
        definitions: &[
            ("method", Function, "name"),
            ("singleton_method", Function, "name"),
            ("alias", Function, "name"),
            ("class", Type, "name"),
            ("module", Type, "name"),
            ("assignment", Value, "left"),
            ("call", Callback, "method"),
        ],
        imports: &["call"],
    },
    Language {
        name: "php",
        family: Family::Php,
        extensions: &["php"],
        grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
        definitions: &[
            ("function_definition", Function, "name"),
            ("method_declaration", Function, "name"),
            ("class_declaration", Type, "name"),
            ("interface_declaration", Type, "name"),
            ("trait_declaration", Type, "name"),
            ("enum_declaration", Type, "name"),
            ("const_element", Value, "name"),
            ("property_element", Value, "name/name"),
            ("enum_case", Value, "name"),
        ],
        imports: &["namespace_use_declaration"],
    },
    Language {
        name: "kotlin",
        family: Family::Jvm,
        extensions: &["kt", "kts"],
        grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
        definitions: &[
            ("function_declaration", Function, "name"),
            ("class_declaration", Type, "name"),
            ("object_declaration", Type, "name"),
            ("type_alias", Type, "type"),
            ("property_declaration", Value, "variable_declaration/identifier"),
            ("class_parameter", Value, "identifier"),
            ("enum_entry", Value, "identifier"),
        ],
        imports: &["import"],
    },
    Language {
        name: "swift",
        family: Family::Swift,
        extensions: &["swift"],
        grammar: || tree_sitter_swift::LANGUAGE.into(),
        definitions: &[
            ("function_declaration", Function, "name"),
            ("protocol_function_declaration", Function, "name"),
            ("init_declaration", Function, "name"),
            ("class_declaration", Type, "name"),
            ("protocol_declaration", Type, "name"),
            ("typealias_declaration", Type, "name"),
            ("property_declaration", Value, "name/bound_identifier"),
            ("enum_entry", Value, "name"),
        ],
        imports: &["import_declaration"],
    },
    Language {
        name: "scala",
        family: Family::Jvm,
        extensions: &["scala", "sc"],
        grammar: || tree_sitter_scala::LANGUAGE.into(),
        definitions: &[
            ("function_definition", Function, "name"),
            ("function_declaration", Function, "name"),
            ("class_definition", Type, "name"),
            ("object_definition", Type, "name"),
            ("trait_definition", Type, "name"),
            ("enum_definition", Type, "name"),
            ("type_definition", Type, "name"),
            ("val_definition", Value, "pattern"),
            ("var_definition", Value, "pattern"),
            ("val_declaration", Value, "name"),
            ("class_parameter", Value, "name"),
        ],
        imports: &["import_declaration"],
    },
];
