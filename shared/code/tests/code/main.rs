mod brief;
mod imports;
mod languages;
mod tools;

use shadow_code::Codebase;
use shadow_domain::{
    change::{Change, ChangedFile, Piece, Status},
    diff,
};
use shadow_snapshot::Snapshot;

type Files<'a> = &'a [(&'a str, &'a str)];

/// `old` holds the changed files as they were. An empty text there means added; a path only there, deleted.
fn change(head: Files, old: Files) -> Change {
    let changed = |(path, before): &(&str, &str)| {
        let after = head.iter().find(|(other, _)| other == path).map(|(_, text)| *text);
        let status = match after {
            None => Status::Deleted,
            Some(_) if before.is_empty() => Status::Added,
            Some(_) => Status::Modified,
        };
        let after = after.unwrap_or_default();
        let edits = diff::edits(before.as_bytes(), after.as_bytes());
        ChangedFile { path: path.to_string(), status, edits, lines: after.lines().count() as u32, ..Default::default() }
    };
    let mut files: Vec<ChangedFile> = old.iter().map(changed).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Change { files }
}

fn codebase_of(head: Files, old: Files, change: Change) -> Codebase {
    let old: Vec<(&str, &str)> = old.iter().copied().filter(|(_, text)| !text.is_empty()).collect();
    Codebase::new(Snapshot::of_files(head, &old), change, Default::default())
}

fn codebase(head: Files, old: Files) -> Codebase {
    codebase_of(head, old, change(head, old))
}

fn whole_brief(codebase: &Codebase) -> String {
    codebase.brief(&codebase.change().files.iter().map(ChangedFile::whole).collect::<Vec<Piece>>())
}

#[track_caller]
fn assert_holds(text: &str, present: &[&str], absent: &[&str]) {
    for part in present {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in absent {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}
