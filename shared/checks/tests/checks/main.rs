//! Each case is a small repository in one text.
//!
//! `== path` starts a file. In it, a line that starts with `-|` is only in the old version, and one with `+|` only in
//! the new. `== +path` is added, `== -path` deleted, and `== old > new` renamed.

mod claims;
mod files;
mod names;
mod ungated;

use shadow_checks::Checked;
use shadow_code::Codebase;
use shadow_domain::{
    change::{Change, ChangedFile, Side, Status},
    diff,
    settings::Review,
};
use shadow_snapshot::Snapshot;

fn codebase(case: &str) -> Codebase {
    codebase_with(case, |_| {})
}

fn codebase_with(case: &str, adjust: impl Fn(&mut ChangedFile)) -> Codebase {
    let (mut head, mut base, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for section in format!("\n{case}").split("\n== ").skip(1) {
        let (name, body) = section.split_once('\n').unwrap_or((section, ""));
        let version = |own: &str, other: &str| -> String {
            let lines = body.lines().filter(|line| !line.starts_with(other));
            lines.map(|line| format!("{}\n", line.strip_prefix(own).unwrap_or(line))).collect()
        };
        let (old, new) = (version("-|", "+|"), version("+|", "-|"));
        let (status, old_path, path, old, new) = match (name.split_at(1), name.split_once(" > ")) {
            (("+", path), _) => (Status::Added, None, path, None, Some(new)),
            (("-", path), _) => (Status::Deleted, None, path, Some(old), None),
            (_, Some((from, to))) => (Status::Renamed, Some(from), to, Some(old), Some(new)),
            _ => (Status::Modified, None, name, Some(old), Some(new)),
        };
        head.extend(new.clone().map(|text| (path.to_string(), text)));
        if status != Status::Modified || old != new {
            base.extend(old.clone().map(|text| (old_path.unwrap_or(path).to_string(), text)));
            let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
            let (edits, lines) = (diff::edits(old.as_bytes(), new.as_bytes()), new.lines().count() as u32);
            let mut file = ChangedFile {
                path: path.into(),
                old_path: old_path.map(String::from),
                status,
                edits,
                lines,
                ..Default::default()
            };
            adjust(&mut file);
            files.push(file);
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let [head, base] =
        [&head, &base].map(|files| files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    Codebase::new(Snapshot::of_files(&head, &base), Change { files }, Default::default())
}

/// Runs the checks, and holds every finding to what all must keep: true quotes, and a place in the change.
fn run(codebase: &Codebase, review: &Review) -> Checked {
    let checked = shadow_checks::run(codebase, review);
    for finding in &checked.findings {
        let file = codebase.change().file(&finding.path).expect("a finding is in a changed file");
        assert!(file.touches(finding.side, finding.line) || file.status == Status::Renamed, "{finding:?}");
        assert!(shadow_checks::NAMES.contains(&finding.check.as_deref().unwrap()));
        assert!(!finding.evidence.is_empty(), "{finding:?}");
        for evidence in &finding.evidence {
            let changed = codebase.change().file(&evidence.path).filter(|_| evidence.side == Side::Old);
            let text = codebase.text(evidence.side, changed.map_or(&evidence.path, |file| file.base_path())).unwrap();
            assert!(text.lines().nth(evidence.line as usize - 1).unwrap().contains(&evidence.quote), "{evidence:?}");
        }
    }
    checked
}

/// `expected` lists the findings as `path:line`, with `-` before the line of an old version, and then `lead` for each
/// lead. All findings must be of `check`.
#[track_caller]
fn expect(check: &str, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (expected, case) in cases {
        let checked = run(&codebase(case), &Review::default());
        let found = checked.findings.iter().map(|finding| {
            let other = finding.check.as_deref().filter(|name| *name != check).unwrap_or_default();
            format!("{other}{}:{}{}", finding.path, if finding.side == Side::Old { "-" } else { "" }, finding.line)
        });
        let found = found.chain(checked.leads.iter().map(|_| "lead".into())).collect::<Vec<_>>().join(" ");
        if found != *expected {
            wrong.push(format!("expected {expected:?}, found {found:?} in\n{case}\n"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Text that looks random, so that no literal here looks like a secret.
fn noise(length: usize) -> String {
    let alphabet = b"ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    (0..length).map(|index| alphabet[(index * index * 7 + index * 13 + index / 3) % alphabet.len()] as char).collect()
}

#[test]
fn the_settings_know_every_check_by_name() {
    assert_eq!(shadow_checks::NAMES, shadow_domain::settings::CHECKS);
    let file = shadow_domain::settings::SettingsFile::new(".shadow.yml", b"review: {silence: {leaked-secrets: tests}}");
    let notices = shadow_domain::settings::Settings::load(&Default::default(), Some(&file)).unwrap().notices;
    assert!(notices[0].starts_with("`review.silence`: `leaked-secrets` is not one of leaked-secret,"), "{notices:?}");
}
