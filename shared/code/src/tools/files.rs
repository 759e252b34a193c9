//! The tools that work on text alone, in any language.

use regex::bytes::{Regex, RegexBuilder};
use shadow_domain::{
    change::{Side, Status},
    settings::PathPatterns,
    text::{clip, count, printable, show_path},
};
use shadow_snapshot::{Content, FileHits};

use super::{Arguments, OUTPUT_CHARS, Outcome};
use crate::{
    Codebase,
    brief::view::{LINE_CHARS, numbered},
    overview::{folder_sizes, list},
    paths,
};

/// Without an end line.
const DEFAULT_LINES: u32 = 200;
const MAX_HITS: usize = 50;
const HITS_PER_FILE: usize = 8;
const HIT_CHARS: usize = 200;
const MAX_LISTED: usize = 150;
const MAX_REGEX_BYTES: usize = 2 << 20;

pub(super) fn read_file(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let (mut side, asked) = (arguments.side()?, arguments.required("path")?);
    let mut path = known_path(codebase, &asked)?;
    let changed = codebase.changed(&path);
    if let Some(file) = changed.filter(|file| codebase.is_excluded(&file.path)) {
        let reason = file.excluded.map_or("", |why| why.reason());
        return Ok(format!("{} is not shown: {reason}.", show_path(&path)));
    }
    match (side, changed) {
        (Side::Old, Some(file)) if file.status == Status::Added => {
            return Err(format!("The change added {}, so it has no old version.", show_path(&path)));
        }
        (Side::Old, Some(file)) => path = file.base_path().into(),
        (Side::New, _) if codebase.file(side, &path).is_none() => side = Side::Old,
        _ => {}
    }
    let version = match changed.filter(|_| side == Side::Old).map(|file| (file.status, show_path(&file.path))) {
        Some((Status::Deleted, _)) => " (old version; the change deletes it)".into(),
        Some((Status::Renamed, new_path)) => format!(" (old version; now {new_path})"),
        Some(_) => " (old version)".into(),
        None => String::new(),
    };
    let title = show_path(&path) + &version;
    let Some(text) = codebase.text(side, &path) else {
        return Ok(format!("{title} {}.", unreadable(codebase.file(side, &path).map(|file| &file.content))));
    };
    let (total, first) = (text.lines().count() as u32, arguments.number("start_line")?.unwrap_or(1).max(1));
    let limited = arguments.number("limit")?.map(|limit| (first - 1).saturating_add(limit));
    let end = arguments.number("end_line")?.or(limited);
    match end {
        _ if total == 0 => return Ok(format!("{title} is empty.")),
        _ if first > total => return Err(format!("{title} has only {}.", count(total as usize, "line"))),
        Some(end) if end < first => return Err("`end_line` is before `start_line`.".into()),
        _ => {}
    }
    let width = if end == Some(first) { OUTPUT_CHARS } else { LINE_CHARS };
    let lines = (first..=end.unwrap_or(first + DEFAULT_LINES - 1)).zip(text.lines().skip(first as usize - 1));
    let (body, last) = numbered_lines(lines, width, OUTPUT_CHARS);
    let is_cut = last < end.unwrap_or(total).min(total);
    let more = if is_cut { format!("Cut. For more, start_line={}.\n", last + 1) } else { String::new() };
    Ok(format!("{title}, lines {first}-{last} of {total}\n{body}{more}"))
}

/// As many of the lines as fit in about `limit` bytes, and the number of the last.
pub(super) fn numbered_lines<'a>(
    lines: impl Iterator<Item = (u32, &'a str)>,
    width: usize,
    limit: usize,
) -> (String, u32) {
    let (mut body, mut last) = (String::new(), 0);
    for (line, text) in lines {
        if body.len() > limit {
            break;
        }
        body.extend([numbered(line, text, width).as_str(), "\n"]);
        last = line;
    }
    (body, last)
}

fn unreadable(content: Option<&Content>) -> &'static str {
    match content {
        Some(Content::Binary) => "is a binary file",
        Some(Content::Link) => "is a symbolic link, which is not followed",
        Some(Content::Submodule) => "is a submodule, whose files are not here",
        Some(Content::TooLarge) => "exists, but is too large to read",
        _ => "exists, but its content could not be fetched",
    }
}

/// The file of either tree that a model means by `asked`.
pub(super) fn known_path(codebase: &Codebase, asked: &str) -> Result<String, String> {
    let tidy = paths::join("", asked.trim()).unwrap_or_else(|| asked.into());
    let spellings = [Some(asked), Some(tidy.as_str()), tidy.strip_prefix("a/"), tidy.strip_prefix("b/")];
    let exists = |path: &&str| [Side::New, Side::Old].iter().any(|side| codebase.file(*side, path).is_some());
    if let Some(path) = spellings.into_iter().flatten().find(exists) {
        return Ok(path.into());
    }
    let all = || codebase.files(Side::New).map(|file| file.path.as_str());
    // A path with control characters was shown with escapes.
    if let Some(path) = all().find(|path| asked.contains('\\') && show_path(path) == asked) {
        return Ok(path.into());
    }
    if all().any(|path| paths::is_inside(path, &tidy)) {
        return Err(format!("{} is a folder. Use list_files.", show_path(asked)));
    }
    Err(format!("There is no file {}.{}", show_path(asked), suggestions(codebase, &tidy)))
}

fn suggestions(codebase: &Codebase, asked: &str) -> String {
    let stem = clip(&paths::stem(asked).to_lowercase(), 100);
    let similar = |path: &str| {
        let other = paths::stem(path).to_lowercase();
        let slips = (other.len().abs_diff(stem.len()) <= 2).then(|| strsim::damerau_levenshtein(&stem, &other))?;
        let shared_end = path.bytes().rev().zip(asked.bytes().rev()).take_while(|(a, b)| a == b).count();
        (slips <= (stem.len() / 4).min(2)).then(|| (slips, std::cmp::Reverse(shared_end), paths::distance(asked, path)))
    };
    let mut near: Vec<_> =
        codebase.files(Side::New).filter_map(|file| Some((similar(&file.path)?, &file.path))).collect();
    near.sort();
    let near: Vec<String> = near.iter().take(5).map(|(_, path)| show_path(path)).collect();
    if near.is_empty() { String::new() } else { format!(" Near it: {}", near.join(", ")) }
}

/// The head tree's files that a file, a folder or a glob stands for, in order.
fn select<'a>(codebase: &'a Codebase, asked: Option<&str>) -> Result<Vec<&'a str>, String> {
    let all = || codebase.files(Side::New).map(|file| file.path.as_str());
    let Some(asked) = asked else { return Ok(all().collect()) };
    let tidy = paths::join("", asked).ok_or("`path` must stay inside the repository.")?;
    let mut selected: Vec<&str> = all().filter(|path| *path == tidy || paths::is_inside(path, &tidy)).collect();
    if selected.is_empty() {
        let glob = PathPatterns::new(&[&tidy]);
        selected = all().filter(|path| glob.matches(path)).collect();
    }
    if selected.is_empty() {
        return Err(format!("No file's path matches {}.{}", show_path(asked), suggestions(codebase, &tidy)));
    }
    Ok(selected)
}

pub(super) fn list_files(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let mut files = select(codebase, arguments.text("path")?.or(arguments.text("pattern")?).as_deref())?;
    let entry =
        |path: &&str| show_path(path) + if codebase.change().file(path).is_some() { " (changed)\n" } else { "\n" };
    let mut text = format!("{}\n", count(files.len(), "file"));
    let total = files.len();
    if total > MAX_LISTED {
        let shared = paths::ancestors(files[0]).find(|folder| paths::is_inside(files[total - 1], folder));
        let folders = folder_sizes(&files, shared.unwrap_or_default().split_terminator('/').count() + 1);
        if !folders.is_empty() {
            let sizes = folders.iter().map(|(folder, size)| format!("{} ({size})", show_path(folder)));
            text += &format!("Folders: {}\n", list(sizes, OUTPUT_CHARS / 4));
        }
        let is_deep = |path: &str| Some(paths::folder(path)) != shared;
        files.sort_by_cached_key(|path| {
            (codebase.change().file(path).is_none(), is_deep(path), codebase.remoteness(path))
        });
        files.truncate(MAX_LISTED / 2);
        files.sort_unstable();
    }
    text.extend(files.iter().map(entry));
    if files.len() < total {
        text += &format!("Cut: {} more. Give a narrower path.\n", total - files.len());
    }
    Ok(text)
}

pub(super) fn grep_codebase(codebase: &Codebase, arguments: &Arguments) -> Outcome {
    let pattern = regex(&arguments.required("pattern")?, arguments.flag("ignore_case"))?;
    let files = select(codebase, arguments.text("path")?.as_deref())?;
    Ok(grep(codebase, &pattern, |path| files.binary_search(&path).is_ok()))
}

pub(super) fn regex(pattern: &str, ignore_case: bool) -> Result<Regex, String> {
    let mut builder = RegexBuilder::new(pattern);
    builder.multi_line(true).crlf(true).case_insensitive(ignore_case).size_limit(MAX_REGEX_BYTES);
    builder.build().map_err(|error| format!("The pattern is not a valid regex, so nothing was searched.\n{error}"))
}

pub(super) fn grep(codebase: &Codebase, pattern: &Regex, include: impl Fn(&str) -> bool + Sync) -> String {
    let searched = |path: &str| include(path) && !codebase.is_excluded(path);
    // Counted first, so that a pattern that matches everywhere holds no more text than is shown.
    let mut files = codebase.snapshot().search(pattern, searched, 0);
    let total: usize = files.iter().map(|file| file.total).sum();
    files.sort_by_cached_key(|file| codebase.remoteness(file.path));
    let per_file = if total <= MAX_HITS { MAX_HITS } else { HITS_PER_FILE.max(MAX_HITS / files.len()) };
    let (mut text, mut shown) = (String::new(), 0);
    for FileHits { path, total, .. } in &files {
        if shown == MAX_HITS || text.len() > OUTPUT_CHARS {
            break;
        }
        let take = per_file.min(MAX_HITS - shown).min(*total);
        text +=
            &if take < *total { format!("{} ({take} of {total})\n", show_path(path)) } else { show_path(path) + "\n" };
        let content = codebase.text(Side::New, path).unwrap_or_default();
        let hits =
            (1..).zip(content.lines()).filter_map(|(line, text)| Some((line, text, pattern.find(text.as_bytes())?)));
        text.extend(hits.take(take).map(|(line, text, hit)| format!("{line}|{}\n", around(text, hit.start()))));
        shown += take;
    }
    if total == 0 {
        text += "No matches.\n";
    } else if shown < total {
        text += &format!(
            "Cut: {shown} of {total} matches in {}. Narrow the pattern or the path.\n",
            count(files.len(), "file")
        );
    }
    text + &unsearched(codebase, include)
}

/// The part of a line that holds the match at `at`.
pub(super) fn around(line: &str, at: usize) -> String {
    let is_far = line.len() > HIT_CHARS && at > HIT_CHARS / 2;
    let start = if is_far { line.floor_char_boundary(at - HIT_CHARS / 4) } else { 0 };
    format!("{}{}", if is_far { "…" } else { "" }, printable(&clip(line[start..].trim(), HIT_CHARS)))
}

/// A line that names the text files that a search could not look in, if there are any.
pub(super) fn unsearched(codebase: &Codebase, include: impl Fn(&str) -> bool) -> String {
    let missed = codebase.files(Side::New).filter(|file| {
        let is_withheld = file.is_text() && codebase.is_excluded(&file.path);
        (is_withheld || matches!(file.content, Content::TooLarge | Content::Unavailable)) && include(&file.path)
    });
    match list(missed.map(|file| show_path(&file.path)), 200) {
        missed if missed.is_empty() => missed,
        missed => format!("Not searched (too large, unavailable or left out of the review): {missed}\n"),
    }
}
