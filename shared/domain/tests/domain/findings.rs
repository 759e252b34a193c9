use shadow_domain::{
    duplicates::merge,
    finding::{Finding, Severity, Source},
    state::{FindingStatus, ItemState, Tracked},
    to_json,
};

fn finding(path: &str, line: u32, title: &str) -> Finding {
    Finding { path: path.into(), line, title: title.into(), failure: title.into(), ..Finding::default() }
}

#[test]
fn one_defect_keeps_every_place_and_the_worst_severity() {
    let worse = Finding { severity: Severity::High, ..finding("b.py", 9, "The file is never closed") };
    let merged = merge(vec![finding("a.py", 1, "File never closed"), worse, finding("b.py", 9, "Never closed handle")]);

    let [one] = &merged[..] else { panic!("{merged:#?}") };
    assert_eq!((one.path.as_str(), one.severity), ("b.py", Severity::High));
    assert_eq!(one.also.iter().map(|place| place.path.as_str()).collect::<Vec<_>>(), ["a.py"]);
    assert_eq!(merge(merged.clone()), merged);
}

#[test]
fn two_defects_on_one_line_stay_two() {
    assert_eq!(merge(vec![finding("a.py", 1, "File never closed"), finding("a.py", 1, "Path traversal")]).len(), 2);
}

#[test]
fn a_check_absorbs_a_model_but_never_another_check() {
    let check = |line| Finding { source: Source::Check, ..finding("a.py", line, "Leaked key") };
    assert_eq!(merge(vec![finding("a.py", 1, "Leaked key here"), check(1), check(2)]), [check(1), check(2)]);
}

#[test]
fn state_fits_any_limit_and_gives_up_the_worst_open_finding_last() {
    let tracked = |line: u32| Tracked {
        id: line.to_string(),
        finding: Finding {
            hypothesis: "x".repeat(2_000),
            severity: if line == 77 { Severity::Critical } else { Severity::Low },
            ..finding("a.py", line, "Wrong")
        },
        status: if line % 2 == 1 { FindingStatus::Open } else { FindingStatus::Fixed { commit: "c".into() } },
        commit: "c".into(),
        found_at: Default::default(),
        patch: String::new(),
        inline: true,
        raised_by: None,
    };
    let full = ItemState { findings: (0..100).map(tracked).collect(), ..ItemState::default() };
    for limit in [2_000, 20_000, 60_000, 200_000, 400_000] {
        let mut state = full.clone();
        state.fit(limit);
        assert!(to_json(&state).len() <= limit && state.tracked("77").is_some(), "{limit}");
        assert_eq!(state.findings.len() == 100, limit >= 60_000, "{limit}");
        assert_eq!(state == full, limit == 400_000);
    }
}
