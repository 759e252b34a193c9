//! Untrusted text for GitHub. Code spans, code blocks and lists keep their look; nothing else in it can act: no
//! mention, issue reference, link, image, HTML, marker or command.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    redact::redact,
    text::{one_line, printable, show_path},
};

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Paragraphs.
pub fn inert(text: &str) -> String {
    let text = harmless(text);
    let mut lines = text.lines();
    let mut out: Vec<String> = Vec::new();
    while let Some(line) = lines.next() {
        let line = line.trim();
        let ticks = line.len() - line.trim_start_matches('`').len();
        let info = &line[ticks..];
        if ticks < 3 || info.contains('`') {
            out.push(escape_line(line));
            continue;
        }
        let closes = |line: &str| line.trim().len() >= ticks && line.trim().chars().all(|c| c == '`');
        let code: Vec<&str> = lines.by_ref().take_while(|line| !closes(line)).collect();
        // GitHub acts on some languages: it offers to commit a `suggestion` and draws `mermaid`, with links.
        let active = ["suggestion", "mermaid", "math", "geojson", "topojson", "stl"];
        let plain = info.chars().all(|c| c.is_ascii_alphanumeric()) && !active.contains(&info.to_lowercase().as_str());
        out.push(format!("\n{}\n", fenced(if plain { info } else { "" }, &code.join("\n"))));
    }
    out.join("\n").trim().into()
}

/// One line, safe in a table's cell too.
pub fn inert_line(text: &str) -> String {
    escape_line(&one_line(&harmless(text)).replace('|', "∣"))
}

/// A code span.
pub fn code(text: &str) -> String {
    span(&show_path(&harmless(text)).replace('|', "∣"))
}

/// A code block to read, where [`fenced`] is one to commit.
pub fn block(text: &str) -> String {
    fenced("", &harmless(text))
}

/// A code block that `text` cannot close. The text is kept to the byte.
pub fn fenced(info: &str, text: &str) -> String {
    let fence = "`".repeat(3.max(longest_tick_run(text) + 1));
    let end = if text.is_empty() { "" } else { "\n" };
    format!("{fence}{info}\n{text}{end}{fence}")
}

/// A permanent link to a line, labelled with its place. Without a repository's page, only the label.
pub fn permalink(repo_url: &str, commit: &str, path: &str, line: u32) -> String {
    let label = code(&format!("{path}:{line}"));
    if repo_url.is_empty() {
        return label;
    }
    // GitHub shows Markdown and the like rendered, without line anchors, unless asked for the source.
    let rendered = [".md", ".markdown", ".rst", ".adoc"].iter().any(|ending| path.ends_with(ending));
    let query = if rendered { "?plain=1" } else { "" };
    format!("[{label}]({repo_url}/blob/{commit}/{}{query}#L{line})", url_path(path))
}

pub fn url_path(path: &str) -> String {
    utf8_percent_encode(&redact(path), PATH).to_string()
}

/// Markers are HTML comments, and scripts look for them in the raw text, where a code span hides nothing.
fn harmless(text: &str) -> String {
    printable(&redact(text)).replace("<!--", "<!\u{2060}--")
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn span(text: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn escape_line(line: &str) -> String {
    let mut out = String::new();
    let mut rest = line;
    while let Some((before, code, after)) = next_span(rest) {
        push_prose(&mut out, before);
        push_span(&mut out, code);
        rest = after;
    }
    push_prose(&mut out, rest);
    out
}

/// Splits off the first code span.
fn next_span(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find('`')?);
    let inside = rest.trim_start_matches('`');
    let (code, after) = inside.split_once(&rest[..rest.len() - inside.len()])?;
    Some((before, code.trim(), after))
}

fn push_span(out: &mut String, code: &str) {
    // Two spans that touch would read as one longer fence.
    if out.ends_with('`') {
        out.push(' ');
    }
    out.push_str(&span(code));
}

fn push_prose(out: &mut String, prose: &str) {
    for chunk in prose.split_inclusive(char::is_whitespace) {
        let word = chunk.trim_end_matches(|c: char| c.is_whitespace() || ".,;:!?)".contains(c));
        let plain = if comes_alive(word) {
            push_span(out, word);
            &chunk[word.len()..]
        } else {
            chunk
        };
        for c in plain.chars() {
            match c {
                '<' => out.push_str("&lt;"),
                '`' => out.push_str("&#96;"),
                '\\' | '*' | '_' | '[' | ']' | '>' | '&' | '|' | '~' | '#' | '$' => out.extend(['\\', c]),
                _ => out.push(c),
            }
        }
    }
}

/// GitHub links these after it has parsed the Markdown, so only a code span stops it. A leading slash is a command
/// to other bots.
fn comes_alive(word: &str) -> bool {
    let word = word.to_lowercase();
    let numbered = |prefix| word.split(prefix).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    (word.len() > 1 && (word.contains('@') || word.starts_with('/')))
        || word.contains("://")
        || word.contains("www.")
        || numbered("#")
        || numbered("gh-")
}
