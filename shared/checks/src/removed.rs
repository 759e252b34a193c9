//! A definition or a file that is gone while code still uses it.

use shadow_code::Family;
use shadow_domain::{
    change::{Side, Status},
    finding::Place,
    text::show_path,
};

use crate::{
    alarm::{Alarm, Outcome, Subject, list_places},
    modules, paths,
    program::family,
    ruby,
};

/// What a language's rules found of one thing that is gone.
pub struct Gone {
    pub what: What,
    /// Each use, and whether it surely fails.
    pub users: Vec<(Place, bool)>,
}

pub enum What {
    File,
    /// With its line in the old version.
    Name(String, u32),
    /// The file moved, and its own relative imports did not follow.
    Neighbours,
}

pub fn check(subject: &Subject) -> Vec<Outcome> {
    if subject.file.status == Status::Added || paths::is_fixture(&subject.file.path) {
        return Vec::new();
    }
    let gone = match family(subject.file.base_path()) {
        Some(Family::Python | Family::JavaScript) => modules::gone(subject),
        Some(Family::Ruby) => ruby::gone(subject),
        _ => return Vec::new(),
    };
    let mut outcomes: Vec<Outcome> = gone.into_iter().filter_map(|gone| outcome(subject, gone)).collect();
    // All that a deleted file defined went for one cause.
    if subject.file.status == Status::Deleted {
        let (alarms, leads): (Vec<_>, _) = outcomes.into_iter().partition(|one| matches!(one, Outcome::Alarm(_)));
        outcomes = if alarms.is_empty() { leads } else { alarms };
        outcomes.dedup_by(|next, first| {
            let (Outcome::Alarm(next), Outcome::Alarm(first)) = (next, first) else { return false };
            first.also.append(&mut next.also);
            true
        });
    }
    outcomes
}

fn outcome(subject: &Subject, Gone { what, mut users }: Gone) -> Option<Outcome> {
    users.retain(|(place, _)| subject.heeds(&place.path));
    let is_sure = users.iter().any(|(_, sure)| *sure);
    let mut users: Vec<Place> =
        users.into_iter().filter(|(_, sure)| *sure == is_sure).map(|(place, _)| place).collect();
    users.sort_by_key(|place| {
        (place.path == subject.file.path, paths::is_test(&place.path), place.path.clone(), place.line)
    });
    users.dedup_by(|next, first| next.path == first.path);
    let (first, listed, old_path) = (users.first()?.clone(), list_places(&users), show_path(subject.file.base_path()));
    let (place, title, failure) = match what {
        What::Name(name, line) => (
            subject.touched_near(Side::Old, line..=line),
            format!("`{name}` is gone but still used"),
            format!("`{old_path}` no longer provides `{name}`, so its use at {listed} fails."),
        ),
        What::File => {
            let (place, fate) = match subject.file.status {
                Status::Deleted => (subject.place(Side::Old, 1), "deleted".into()),
                _ => (subject.place(Side::New, 1), format!("moved to `{}`", show_path(&subject.file.path))),
            };
            let title = format!("`{}` is gone but still imported", paths::file_name(&old_path));
            (place, title, format!("`{old_path}` was {fate}, so its import at {listed} fails."))
        }
        What::Neighbours => (
            first,
            "A moved file's relative import no longer resolves".into(),
            format!("The import at {listed} was written for `{old_path}`, and leads nowhere from the new folder."),
        ),
    };
    Some(if is_sure {
        Outcome::Alarm(Alarm { proof: users.clone(), also: users, ..Alarm::new(place, title, failure) })
    } else {
        Outcome::Lead(format!("Possibly, unless dynamic code or a dependency supplies it: {failure}"))
    })
}

/// Whether a file that left the tree may now be built, or installed, instead.
pub fn may_be_supplied(subject: &Subject) -> bool {
    const MANIFESTS: [&str; 9] =
        ["gitignore", "requirements", "pyproject", "setup", "package", "Gemfile", "gemspec", "Makefile", "Rakefile"];
    let (codebase, path) = (subject.codebase, subject.file.base_path());
    let name = paths::module_name(path);
    let has_twin = codebase.snapshot().files(Side::New).iter().any(|file| {
        let is_source = ["pyx", "c", "cpp", "rs", "so", "in", "vue", "svelte", "coffee", "proto", "y"]
            .contains(&paths::extension(&file.path));
        is_source && paths::folder(&file.path) == paths::folder(path) && paths::stem(&file.path) == name
    });
    let mut manifests =
        codebase.change().files.iter().filter(|file| paths::has_word(paths::file_name(&file.path), &MANIFESTS));
    has_twin
        || manifests.any(|file| {
            let text = codebase.snapshot().version_text(file, Side::New);
            let mut added = (1..).zip(text.lines()).filter(|(line, _)| file.touches(Side::New, *line));
            added.any(|(_, text)| {
                let ignored = text.trim_matches(['/', '*', ' ']);
                let ignores_it = file.path.ends_with(".gitignore") && !ignored.is_empty() && path.contains(ignored);
                ignores_it || crate::nodes::mentions(text.as_bytes(), name)
            })
        })
}
