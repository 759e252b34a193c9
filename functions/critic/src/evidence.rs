//! Checks that a quote stands in the snapshot, as the model saw it.

use shadow_code::Codebase;
use shadow_domain::{
    change::{Side, Status},
    finding::Evidence,
    text::{clip, squeeze},
};

/// A quote that stands in several places must be cited within this many lines of one.
const NEARBY_LINES: u32 = 10;
const MAX_SHOWN_LINES: usize = 8;
const MAX_SHOWN_CHARS: usize = 500;

/// The path by which the change or the head tree knows the file that a model named.
pub(crate) fn resolve(codebase: &Codebase, path: &str) -> Option<String> {
    let change = codebase.change();
    let known = |path: &str| {
        let present = change.file(path).is_some() || codebase.snapshot().file(Side::New, path).is_some();
        let moved =
            || change.files.iter().find(|file| file.old_path.as_deref() == Some(path)).map(|file| file.path.clone());
        present.then(|| path.to_string()).or_else(moved)
    };
    let unescaped = path.replace("\\n", "\n");
    let unprefixed = ["", "./", "/", "a/", "b/"].into_iter().filter_map(|prefix| path.strip_prefix(prefix));
    unprefixed.chain([unescaped.as_str()]).find_map(known)
}

/// `path` is a resolved one.
pub(crate) fn text(codebase: &Codebase, path: &str, side: Side) -> String {
    codebase.snapshot().text_in(codebase.change(), path, side)
}

/// The evidence at its true place and in the file's own words. A quote of old code gets the path that the file had.
pub(crate) fn verify(codebase: &Codebase, cited: &Evidence) -> Option<Evidence> {
    let path = resolve(codebase, &cited.path)?;
    let changed = codebase.change().file(&path);
    let deleted = changed.is_some_and(|file| file.status == Status::Deleted);
    let sides = if cited.side == Side::Old || deleted { [Side::Old, Side::New] } else { [Side::New, Side::Old] };
    let found = sides.map(|side| {
        let text = text(codebase, &path, side);
        let (line, quote) =
            find(&text, &cited.quote, cited.line).or_else(|| find(&text, &without_gutter(&cited.quote), cited.line))?;
        let path = changed.filter(|_| side == Side::Old).map_or(path.as_str(), |file| file.base_path());
        Some(Evidence { path: path.into(), line, quote, side })
    });
    // A removed line is often cited with no side, and its text may stand elsewhere in the new version.
    let removed_there = |evidence: &Evidence| {
        evidence.side == Side::Old
            && evidence.line == cited.line
            && changed.is_some_and(|file| file.touches(Side::Old, cited.line))
    };
    found
        .into_iter()
        .flatten()
        .min_by_key(|evidence| evidence.side != sides[0] && !removed_there(evidence) || evidence.line != cited.line)
}

/// The first line of the match, and the lines that it covers. White space does not count.
fn find(text: &str, quote: &str, cited: u32) -> Option<(u32, String)> {
    let needle = squeeze(quote.trim_end_matches('…'));
    if needle.chars().count() < 3 || !needle.contains(char::is_alphanumeric) {
        return None;
    }
    let lines: Vec<&str> = text.lines().collect();
    let (mut haystack, mut ends) = (String::with_capacity(text.len()), Vec::with_capacity(lines.len()));
    for line in &lines {
        haystack.extend(line.split_whitespace());
        ends.push(haystack.len());
    }
    let index_at = |offset: usize| ends.partition_point(|end| *end <= offset);
    let matches: Vec<usize> = haystack.match_indices(&needle).map(|(offset, _)| offset).collect();
    let distance = |offset: &usize| (index_at(*offset) as u32 + 1).abs_diff(cited);
    // Those matches do not overlap, so one that starts on the line before can hide the cited one.
    let start = (cited as usize).checked_sub(2).and_then(|before| ends.get(before).copied()).unwrap_or(0);
    let exact = haystack[start..].find(&needle).map(|offset| start + offset).filter(|offset| distance(offset) == 0);
    let nearest = exact.or(matches.iter().copied().min_by_key(distance));
    let nearest = nearest.filter(|offset| matches.len() == 1 || distance(offset) <= NEARBY_LINES)?;
    let (first, last) = (index_at(nearest), index_at(nearest + needle.len() - 1));
    let shown = dedent(&lines[first..=last.min(first + MAX_SHOWN_LINES - 1)]);
    // On a very long line, the quote may lie past what is shown.
    let shown = if shown.len() > MAX_SHOWN_CHARS && first == last { quote.trim() } else { &shown };
    Some((first as u32 + 1, clip(shown, MAX_SHOWN_CHARS)))
}

/// Takes off the line numbers and diff marks that a brief or a tool puts before each line.
fn without_gutter(quote: &str) -> String {
    let gutter = |c: char| c.is_ascii_digit() || "+-|: \t".contains(c);
    quote.lines().map(|line| line.trim_start_matches(gutter)).collect::<Vec<_>>().join("\n")
}

fn dedent(lines: &[&str]) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let least = lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    lines.iter().map(|line| &line[least.min(indent(line))..]).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    const TEXT: &str = "[ab1é(| \t\r\n\n\u{a0}\u{2028}…]{0,80}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn only_what_stands_in_the_file_is_found(text in TEXT, quote in "[ab1é( \n…]{0,5}", cited: u32) {
            if let Some((line, _)) = find(&text, &without_gutter(&quote), cited) {
                let from_there: String = text.lines().skip(line as usize - 1).collect();
                prop_assert!(squeeze(&from_there).contains(squeeze(&without_gutter(&quote)).trim_end_matches('…')));
            }
        }

        #[test]
        fn a_true_quote_keeps_its_line(text in "([ \t]?[ab]{3,5}\r?\n){1,30}", line: Index) {
            let lines: Vec<&str> = text.lines().collect();
            let index = line.index(lines.len());
            let cited = index as u32 + 1;
            prop_assert_eq!(find(&text, lines[index], cited), Some((cited, lines[index].trim().into())));
        }
    }
}
