use std::{fs, process::Command};

use proptest::prelude::*;
use shadow_domain::{
    change::{ChangedFile, Side},
    diff::{edits, hunks, patch_hunks, raw_lines},
};

fn git_diff(old: &str, new: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("old"), old).unwrap();
    fs::write(dir.path().join("new"), new).unwrap();
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    String::from_utf8(git.args(["diff", "--no-index", "old", "new"]).current_dir(&dir).output().unwrap().stdout)
        .unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    /// Every line is distinct, so there is only one right answer.
    #[test]
    fn hunks_are_those_of_git(fates in prop::collection::vec(0..16, 1..50), end in "\n?") {
        let version = |absent: i32, name: &str| {
            let lines = fates.iter().enumerate().filter(|(_, fate)| **fate != absent);
            let lines = lines.map(|(at, fate)| format!("{at}\r{}\n", if *fate == 2 { name } else { "" }));
            format!("first\n{}last", lines.collect::<String>())
        };
        let (old, new) = (version(0, "old") + "\n", version(1, "new") + &end);
        let ours = hunks(&edits(old.as_bytes(), new.as_bytes()), new.lines().count() as u32);
        prop_assert_eq!(ours, patch_hunks(&git_diff(&old, &new)));
    }

    #[test]
    fn rows_hold_every_line_of_both_versions_in_order(old in "[ab\r\n]{0,60}", new in "[ab\r\n]{0,60}") {
        let edits = edits(old.as_bytes(), new.as_bytes());
        let (old, new) = (raw_lines(old.as_bytes()), raw_lines(new.as_bytes()));
        let rows = ChangedFile { edits, lines: new.len() as u32, ..ChangedFile::default() }.rows();
        for (side, lines) in [(Side::Old, &old), (Side::New, &new)] {
            prop_assert!(rows.iter().filter_map(|row| row.line(side)).eq(1..=lines.len() as u32));
        }
        for (before, after) in rows.iter().filter_map(|row| row.line(Side::Old).zip(row.line(Side::New))) {
            prop_assert_eq!(old[before as usize - 1], new[after as usize - 1]);
        }
    }
}
