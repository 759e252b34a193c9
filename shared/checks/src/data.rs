//! Whether JSON, YAML or TOML parses.

use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::{ErrorKind, Parser};

use crate::{alarm::line_finder, paths, syntax::Fault};

/// Their readers take no comments.
const STRICT_JSON: [&str; 3] = ["package.json", "composer.json", "lerna.json"];
/// Words in the paths of files whose readers take trailing commas too.
const LOOSE_JSON: [&str; 16] = [
    "jsonc",
    "tsconfig",
    "jsconfig",
    "vscode",
    "devcontainer",
    "eslintrc",
    "oxlintrc",
    "babelrc",
    "deno",
    "turbo",
    "typedoc",
    "appsettings",
    "launchSettings",
    "pyrightconfig",
    "zed",
    "wrangler",
];

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Yaml,
    Toml,
}

impl Format {
    pub fn of(path: &str) -> Option<Self> {
        match paths::extension(path) {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
        }
    }

    pub fn fault(self, path: &str, text: &str) -> Option<Fault> {
        let text = text.trim_start_matches('\u{FEFF}');
        match self {
            Self::Json => json(path, text),
            Self::Yaml => yaml(text),
            Self::Toml => {
                let error = toml::de::DeTable::parse(text).err().filter(|error| !error.message().contains("recurs"))?;
                let line = line_finder(text)(error.span().map_or(0, |span| span.start));
                Some(Fault { line, message: error.message().into() })
            }
        }
    }
}

fn json(path: &str, text: &str) -> Option<Fault> {
    let parse = |text: &str| serde_json::from_str::<IgnoredAny>(text).err();
    let mut error = parse(text)?;
    if !STRICT_JSON.contains(&paths::file_name(path)) {
        let plain = without_comments(text);
        let loose = plain != text || paths::has_word(path, &LOOSE_JSON);
        let is_json_lines = plain.lines().all(|line| line.trim().is_empty() || parse(line).is_none());
        error = parse(&if loose { without_trailing_commas(&plain) } else { plain }).filter(|_| !is_json_lines)?;
    }
    let message = error.to_string();
    Some(Fault { line: error.line() as u32, message: message.split(" at line ").next().unwrap_or_default().into() })
}

/// Copies strings as they are. Elsewhere, `skip` says how many bytes to blank at each position.
fn blank(text: &str, skip: impl Fn(&str) -> usize) -> String {
    let (mut plain, mut resume, mut in_string, mut escaped) = (String::with_capacity(text.len()), 0, false, false);
    for (offset, c) in text.char_indices() {
        if !in_string && offset >= resume {
            resume = offset + skip(&text[offset..]);
        }
        if offset < resume {
            plain.push(if c == '\n' { c } else { ' ' });
            continue;
        }
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
        plain.push(c);
    }
    plain
}

fn without_comments(text: &str) -> String {
    blank(text, |rest| match rest.as_bytes() {
        [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
        [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
        _ => 0,
    })
}

fn without_trailing_commas(text: &str) -> String {
    blank(text, |rest| rest.strip_prefix(',').is_some_and(|rest| rest.trim_start().starts_with([']', '}'])).into())
}

/// Only the syntax counts: tags, and keys that repeat, mean different things to different readers.
fn yaml(text: &str) -> Option<Fault> {
    let error = Parser::new_from_str(text).find_map(Result::err)?;
    let past_a_limit = matches!(error.kind(), ErrorKind::RecursionLimitExceeded | ErrorKind::TooManyComments);
    (!past_a_limit).then(|| Fault { line: error.marker().line() as u32, message: error.info() })
}
