//! Which change is reviewed.

use std::{fs, path::Path};

use crate::rig::Project;

fn contents(dir: &Path) -> Vec<(String, Vec<u8>)> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| vec![(path.display().to_string(), fs::read(path).unwrap())];
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { contents(&path) } else { read(&path) }).collect();
    files.sort();
    files
}

#[test]
fn work_in_progress_is_all_since_the_default_branch_and_the_repository_is_untouched() {
    let project = Project::new();
    project.git("switch -q -c topic");
    project.commit(".gitignore", "*.log\n");
    project.write("staged.py", "staged = 1\n");
    project.git("add staged.py");
    project.write("shop/cart.py", "edited = 1\n");
    project.write("new dir/größe.py", "untracked = 1\n");
    project.write("debug.log", "ignored\n");
    fs::remove_file(project.dir.join("second.py")).unwrap();
    let before = contents(&project.dir);

    assert_eq!(project.changed(""), [".gitignore", "new dir/größe.py", "second.py", "shop/cart.py", "staged.py"]);
    assert_eq!(project.changed("--head HEAD"), [".gitignore"]);
    assert!(contents(&project.dir) == before);
}

#[test]
fn with_nothing_in_progress_it_is_the_last_commit() {
    let project = Project::new();
    assert_eq!(project.changed(""), ["second.py"]);
    assert_eq!(project.changed("--head HEAD~1"), ["shop/cart.py"]);
    assert_eq!(project.changed("--base HEAD"), [""; 0]);
    project.git("switch -q --detach HEAD~1");
    assert_eq!(project.changed(""), ["shop/cart.py"]);
}

#[test]
fn a_base_that_moved_on_is_compared_from_the_merge_base() {
    let project = Project::new();
    project.git("switch -q -c topic HEAD~1");
    project.git("mv shop/cart.py basket.py");
    project.git("commit -q -m Move");

    let report = project.shadow("review --base main --head topic --format json").json();

    let expected =
        serde_json::json!([{"path": "basket.py", "reviewed": false, "reason": "renamed, with the same content"}]);
    assert_eq!(report["files"], expected);
}

#[test]
fn before_the_first_commit_it_is_every_file() {
    let project = Project::empty();
    let run = project.shadow("review");
    assert!(run.code == 2 && run.stderr.contains("no commits and no files"), "{run:?}");
    project.write("first.py", "first = 1\n");
    assert_eq!(project.changed(""), ["first.py"]);
}

#[test]
fn a_bare_clone_a_subfolder_and_a_worktree_all_work() {
    let mut project = Project::new();
    project.git("clone -q --bare . ../bare.git");
    project.git("worktree add -q -b topic ../linked");
    project.write("../linked/linked.py", "linked = 1\n");
    project.write("top.py", "top = 1\n");

    assert_eq!(project.changed("--repo ../bare.git"), ["second.py"]);
    assert_eq!(project.changed("--repo ../linked"), ["linked.py"]);
    project.dir.push("shop");
    assert_eq!(project.changed(""), ["top.py"]);
}

#[test]
fn a_shallow_clone_says_what_it_lacks() {
    let project = Project::new();
    project.git("clone -q --no-local --depth 1 . ../shallow");

    let run = project.shadow("review --repo ../shallow");
    assert!(run.code == 2 && run.stderr.contains("git fetch --deepen=1"), "{run:?}");
    project.write("../shallow/new.py", "new = 1\n");
    assert_eq!(project.changed("--repo ../shallow"), ["new.py"]);
}

#[test]
fn the_users_git_settings_change_nothing() {
    let project = Project::new();
    for setting in ["core.autocrlf input", "core.safecrlf true", "color.ui always", "diff.renames false"] {
        project.git(&format!("config {setting}"));
    }
    project.write("windows.py", "one = 1\r\n");
    assert_eq!(project.changed(""), ["windows.py"]);
}

#[test]
fn a_nested_repository_with_no_commit_does_not_stop_the_review() {
    let project = Project::new();
    project.git("init -q scratch");
    project.write("new.py", "new = 1\n");
    assert_eq!(project.changed(""), ["new.py"]);
}

#[test]
fn settings_come_from_the_default_branch() {
    let project = Project::new();
    project.commit(".shadow.yml", "review:\n  ignore: kept.py\n  ignor: x\n");
    project.write(".shadow.yml", "review: {ignore: '*'}\n");
    project.write("kept.py", "kept = 1\n");

    let run = project.shadow("review");

    for text in ["kept.py: ignored by the settings", ".shadow.yml:3", "did you mean `ignore`?", "Covered 1 of 2"] {
        assert!(run.stdout.contains(text), "{text}: {run:#?}");
    }
}

#[test]
fn bad_usage_and_broken_settings_exit_2_with_the_cause() {
    let project = Project::new();
    let refuses = |arguments: &str, cause: &str| {
        let run = project.shadow(&format!("review {arguments}"));
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{arguments}: {run:?}");
    };
    refuses("--base nowhere", "no commit \"nowhere\"");
    refuses("--head=--all", "no commit \"--all\"");
    refuses("--repo absent", "absent");
    refuses("--repo ..", "not a git repository");
    refuses("--model gpt", "openai:ID");
    refuses("--model anthropic:claude-opus-5-5", "SHADOW_API_KEY");
    refuses("--fail-on urgent", "critical, high, medium or low");
    refuses("--lenses securty", "security");
    project.commit(".shadow.yml", "review: [\n");
    refuses("", ".shadow.yml cannot be parsed");
}
