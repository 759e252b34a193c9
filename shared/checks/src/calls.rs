//! A call that no longer fits a changed signature.

use std::ops::RangeInclusive;

use shadow_code::Family;
use shadow_domain::{
    change::{Side, Status},
    finding::Place,
};

use crate::{
    alarm::{Alarm, Outcome, Subject, list_places},
    modules, paths,
    program::{Candidates, family},
    ruby,
    signature::{Arguments, Signature},
};

/// A function with a new signature, and what a language's rules found of its calls.
pub struct Resigned {
    /// With what encloses it, as in `Parser.feed`.
    pub label: String,
    /// Of its header in the new version.
    pub lines: RangeInclusive<u32>,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub place: Place,
    pub arguments: Arguments,
    /// As this call meets them, which in Python may be without `self`.
    pub old: Signature,
    pub new: Signature,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Certainty {
    /// The name was followed to this definition.
    Followed,
    /// The receiver is not known, but nothing else in the repository has this name; see [`is_only_meaning`].
    OnlyMeaning,
    Doubtful,
}

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let file = subject.file;
    if matches!(file.status, Status::Added | Status::Deleted) || file.edits.is_empty() || paths::is_fixture(&file.path)
    {
        return Vec::new();
    }
    let resigned = match family(&file.path) {
        Some(Family::Python | Family::JavaScript) => modules::resigned(subject),
        Some(Family::Ruby) => ruby::resigned(subject),
        _ => return Vec::new(),
    };
    resigned.into_iter().filter_map(|function| outcome(subject, function)).collect()
}

fn outcome(subject: &Subject, Resigned { label, lines, calls }: Resigned) -> Option<Outcome> {
    // Once one call fits, the author has been through them, and those left may well be to another library.
    let none_fits = calls.iter().all(|call| call.new.misfit(&call.arguments).is_some());
    let judged = calls.iter().filter(|call| subject.heeds(&call.place.path)).filter_map(|call| {
        let Call { place, arguments, old, new, certainty } = call;
        let edited =
            subject.codebase.change().file(&place.path).is_some_and(|file| file.touches(Side::New, place.line));
        let fitted = old.misfit(arguments).is_none();
        if !(fitted || edited && *certainty == Certainty::Followed) {
            return None;
        }
        let sure = *certainty == Certainty::Followed || *certainty == Certainty::OnlyMeaning && none_fits && !edited;
        let broken = new.misfit(arguments).or_else(|| new.shifted(old, arguments).filter(|_| !edited));
        broken.map(|why| (sure, why, place)).or_else(|| Some((false, new.left_out(old, arguments)?, place)))
    });
    let mut broken: Vec<(bool, String, &Place)> = judged.collect();
    broken.sort_by_key(|(sure, _, place)| (!sure, paths::is_test(&place.path), &place.path, place.line));
    let (is_sure, why, _) = broken.first()?;
    let mut places: Vec<Place> =
        broken.iter().filter(|(sure, ..)| sure == is_sure).map(|(.., place)| (*place).clone()).collect();
    places.dedup();
    let mut failure =
        format!("The parameters of `{label}` changed, but the call at {} {why}.", list_places(&places[..1]));
    if places.len() > 1 {
        failure += &format!(" Other calls that do not fit: {}.", list_places(&places[1..]));
    }
    Some(if *is_sure {
        let alarm = Alarm::new(
            subject.touched_near(Side::New, lines),
            format!("A call to `{label}` no longer fits its parameters"),
            failure,
        );
        Outcome::Alarm(Alarm { proof: places.clone(), also: places, ..alarm })
    } else {
        Outcome::Lead(format!("{failure} Check that the call reaches this definition, and that it matters."))
    })
}

/// Whether a method's name, of several words, is defined just once among all the files that hold it.
pub fn is_only_meaning(subject: &Subject, name: &str, candidates: &Candidates) -> bool {
    let inner = name.trim_matches(['_', '?', '!']);
    let has_words = inner.contains('_') || inner.chars().skip(1).any(char::is_uppercase);
    let sources = candidates.paths.iter().filter_map(|path| subject.codebase.source(Side::New, path));
    has_words
        && !name.starts_with("to")
        && !name.starts_with("__")
        && candidates.complete
        && sources.map(|source| source.definitions_of(name).count()).sum::<usize>() == 1
}

/// Whether a file speaks of a class at all, in any spelling.
pub fn knows_of(subject: &Subject, path: &str, class: &str) -> bool {
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    subject.codebase.source(Side::New, path).is_some_and(|source| plain(&source.text).contains(&plain(class)))
}
