//! Picks places to break by regular expressions alone, so that it shares no blind spot with the checks. It takes
//! only names that the repository defines once. A few of its uses are still another library's, and count as misses.

use std::collections::HashMap;

use regex::{Captures, Regex};

pub struct Plant {
    pub kind: &'static str,
    /// The check that should catch it.
    pub check: &'static str,
    pub path: String,
    pub name: String,
    /// A use that it breaks.
    pub witness: String,
    /// Text to insert, and where, from the end backwards. Empty for a rename.
    insertions: Vec<(usize, &'static str)>,
}

impl Plant {
    pub fn apply(&self, text: &str) -> String {
        if self.insertions.is_empty() {
            // As an editor renames within one file.
            let name = pattern(&format!(r"\b{}\b", regex::escape(&self.name)));
            return name.replace_all(text, "${0}Renamed").into();
        }
        let mut text = text.to_string();
        self.insertions.iter().for_each(|(at, addition)| text.insert_str(*at, addition));
        text
    }
}

struct Language {
    extensions: &'static [&'static str],
    /// Comments and strings.
    inert: &'static str,
    /// Anything that another file could import.
    definition: &'static str,
    /// An import statement. Ruby has none, since any file sees any constant.
    import: Option<&'static str>,
    /// A header on one line: its indentation, name and parameters.
    function: &'static str,
    /// Any way in which a callable name is defined.
    namesake: &'static str,
}

const LANGUAGES: [Language; 3] = [
    Language {
        extensions: &["py"],
        inert: r#"(?s:""".*?"""|'''.*?''')|#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        definition: r"^(?:(?:async )?def|class) (\w+)|^(\w+)(?:: [^=\n]+)? = ",
        import: Some(r"^ *from [\w.]+ import (?:\([^)]*\)|.*)"),
        function: r"^( *)(?:async )?def (\w+)\((.*)\)(?: -> .*)?:$",
        namesake: r"\b(?:def|class) (\w+)",
    },
    Language {
        extensions: &["js", "mjs", "cjs", "jsx", "ts", "tsx", "mts"],
        inert: r#"(?s:/\*.*?\*/)|//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"#,
        definition: r"^(?:export )?(?:async )?(?:function\*?|class|const|let|var|type|interface|enum) (\w+)",
        import: Some(
            r"^(?:import|export) (?:type )?(?:\w+, )?\{[^}]*\} from .*|^(?:const|let|var) \{[^}]*\} = require\(.*",
        ),
        function: r"^([ \t]*)(?:(?:export|default|async|function|const|static|private|protected|public) )*(\w+)(?: = (?:async )?(?:function ?)?)? ?(?:<[^(\n]*>)?\(([^()\n]*)\)(?:: [^=\n]+)?(?: =>)? \{$",
        namesake: r"\b(?:function\*?|class|const|let|var) (\w+)|^[ \t]*(?:(?:async|static|private|protected|public|get) )*(\w+) ?(?:<[^(\n]*>)?\([^()\n]*\)(?:: [^=\n]+)? \{$",
    },
    Language {
        extensions: &["rb"],
        inert: r#"#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        definition: r"^ *(?:class|module) (?:\w+::)*([A-Z]\w*)|^ *([A-Z]\w*) += ",
        import: None,
        function: r"^( *)def (?:self\.)?(\w+[?!]?)\((.*)\)$",
        namesake: r"\b(?:def (?:self\.)?|attr_\w+ :|alias(?:_method)? :?)(\w+[?!]?)",
    },
];

struct File<'a> {
    path: &'a str,
    text: &'a str,
    /// The text with its comments and strings blanked.
    code: String,
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m){text}")).expect("the pattern is valid")
}

fn first_group<'t>(groups: Captures<'t>) -> &'t str {
    groups.iter().skip(1).flatten().next().map_or("", |group| group.as_str())
}

impl File<'_> {
    fn at(&self, offset: usize) -> String {
        format!("{}:{}", self.path, self.code[..offset].matches('\n').count() + 1)
    }

    /// The word by which an import names it.
    fn module(&self) -> &str {
        let mut parts = self.path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
        parts.find(|part| !["index", "__init__"].contains(part)).unwrap_or_default()
    }
}

pub fn sites<'a>(all: impl Iterator<Item = (&'a str, String)>) -> Vec<Plant> {
    let is_own = |path: &str| {
        !path.split('/').any(|part| ["fixtures", "vendor", "node_modules", "dist", "templates"].contains(&part))
    };
    let all: Vec<(&str, String)> = all.filter(|(path, _)| is_own(path) && !path.ends_with(".d.ts")).collect();
    let mut plants = Vec::new();
    for language in &LANGUAGES {
        let inert = pattern(language.inert);
        let blank =
            |found: &Captures| found[0].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
        let files =
            all.iter().filter(|(path, _)| language.extensions.contains(&path.rsplit('.').next().unwrap_or_default()));
        let files: Vec<File> =
            files.map(|(path, text)| File { path, text, code: inert.replace_all(text, blank).into() }).collect();
        plants.extend(renames(language, &files));
        plants.extend(parameters(language, &files));
    }
    plants
}

/// The names that `definition` finds just once, each with its file.
fn unique<'f>(definition: &str, files: &'f [File]) -> HashMap<&'f str, &'f File<'f>> {
    let (definition, mut homes) = (pattern(definition), HashMap::<&str, Vec<&File>>::new());
    for file in files {
        definition
            .captures_iter(&file.code)
            .for_each(|groups| homes.entry(first_group(groups)).or_default().push(file));
    }
    homes.into_iter().filter(|(_, homes)| homes.len() == 1).map(|(name, homes)| (name, homes[0])).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn renames(language: &Language, files: &[File]) -> Vec<Plant> {
    let (homes, import) = (unique(language.definition, files), pattern(language.import.unwrap_or(r".*[A-Z].*")));
    let mut plants = HashMap::new();
    for user in files {
        for statement in import.find_iter(&user.code) {
            // A default import, before the braces, goes by any name.
            let list = statement.as_str().split_once('{').filter(|_| language.import.is_some());
            let list = list.map_or(statement.as_str(), |(_, list)| list);
            for (name, home) in words(list).filter_map(|word| homes.get_key_value(word)) {
                let written = &user.text[statement.range()];
                // The statement names the file, and takes the name from it, not the reverse.
                let imports = language.import.is_none()
                    || written.split(['.', '/', ' ', '\'', '"']).any(|part| part == home.module() && part != *name)
                        && !written.contains(&format!("as {name}"));
                if home.path != user.path && imports {
                    let (path, witness) = (home.path.into(), user.at(statement.start()));
                    let plant = Plant {
                        kind: "rename",
                        check: "removed-definition",
                        path,
                        name: name.to_string(),
                        witness,
                        insertions: Vec::new(),
                    };
                    plants.entry(name).or_insert(plant);
                }
            }
        }
    }
    plants.into_values().collect()
}

fn parameters(language: &Language, files: &[File]) -> Vec<Plant> {
    let (homes, header, call) = (
        unique(language.namesake, files),
        pattern(language.function),
        pattern(r"(def |def self\.|function |\.)?\b(\w+[?!]?)\("),
    );
    let mut calls: HashMap<&str, Vec<(&File, usize, bool)>> = HashMap::new();
    for file in files {
        for groups in
            call.captures_iter(&file.code).filter(|groups| groups.get(1).is_none_or(|before| before.as_str() == "."))
        {
            let name = groups.get(2).expect("the group is not optional");
            calls.entry(name.as_str()).or_default().push((file, name.start(), groups.get(1).is_some()));
        }
    }
    let mut plants = Vec::new();
    for file in files {
        for groups in header.captures_iter(&file.code) {
            let [whole, indent, name, list] =
                [0, 1, 2, 3].map(|index| groups.get(index).expect("the group is not optional"));
            let (extension, written) = (file.path.rsplit('.').next().unwrap_or_default(), &file.text[list.range()]);
            let is_method = match extension {
                "rb" => true,
                "py" => written.starts_with("self") || written.starts_with("cls"),
                _ => !indent.is_empty() && !whole.as_str().contains("function") && !whole.as_str().contains("const "),
            };
            let is_call = |(user, at, after_dot): &&(&File, usize, bool)| match extension {
                _ if user.path == file.path && *at == name.start() => false,
                "rb" => true,
                _ if is_method => *after_dot,
                _ if user.path == file.path => !after_dot,
                _ => {
                    indent.is_empty()
                        && user.code[..*at].contains(if *after_dot { file.module() } else { name.as_str() })
                }
            };
            let is_keyword =
                ["if", "for", "while", "switch", "catch", "function", "constructor"].contains(&name.as_str());
            let user = calls.get(name.as_str()).and_then(|calls| calls.iter().find(is_call));
            let Some((user, at, _)) =
                user.filter(|_| homes.contains_key(name.as_str()) && !is_keyword && !name.as_str().starts_with("__"))
            else {
                continue;
            };
            let Some(insertions) = required_parameter(extension, written, list.end(), whole.end()) else { continue };
            plants.push(Plant {
                kind: if is_method { "new parameter of a method" } else { "new parameter of a function" },
                check: "changed-signature",
                path: file.path.into(),
                name: name.as_str().into(),
                witness: user.at(*at),
                insertions,
            });
        }
    }
    plants
}

/// `None` where one cannot simply be put last.
fn required_parameter(
    extension: &str,
    list: &str,
    list_end: usize,
    header_end: usize,
) -> Option<Vec<(usize, &'static str)>> {
    let has_defaults = list.contains(['=', '?']) || extension == "rb" && list.contains(':');
    let parameter = match extension {
        _ if list.contains(['*', '&']) || list.contains("...") || list.ends_with(',') => return None,
        "py" if has_defaults => ", *, planted",
        "rb" if has_defaults => ", planted:",
        _ if has_defaults => return None,
        "ts" | "tsx" | "mts" => ", planted: string",
        _ => ", planted",
    };
    let parameter = if list.trim().is_empty() { &parameter[2..] } else { parameter };
    // Plain JavaScript requires a parameter only by using it.
    let body = extension.contains("js").then_some((header_end, "\nplanted.check();"));
    Some(body.into_iter().chain([(list_end, parameter)]).collect())
}
