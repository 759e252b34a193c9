use std::io::Read;

use shadow_domain::github::{CiState, ResolvedThread, User};
use shadow_fake_github::GHOST;

use super::*;

#[tokio::test]
async fn a_deleted_fork_by_a_deleted_author_with_no_body_reads() {
    let rig = Rig::new().await;
    let head = rig.repo.write("patch-1", [("new.rs", "x\n")]);
    let number = rig.repo.pull("patch-1").author(GHOST).fork("gone").draft().labels(&["bug"]).open();
    rig.repo.delete_fork(number);
    let client = rig.client().await;
    let (issue, pull) = (client.issue(number).await.unwrap(), client.pull(number).await.unwrap());
    assert_eq!((issue.author, issue.body.as_str()), (User { login: "ghost".into(), bot: false }, ""));
    assert_eq!((issue.labels, issue.is_pull), (vec!["bug".into()], true));
    assert_eq!((&pull.head, pull.draft, pull.open, pull.changed_files), (&head, true, true, 1));
    assert_eq!(kind(client.commit("patch-1").await), ErrorKind::NotFound);
    assert_eq!(client.file("new.rs", &head).await.unwrap().unwrap(), "x\n");
}

#[tokio::test]
async fn odd_names_are_encoded() {
    let rig = Rig::new().await;
    let (branch, path) = ("fix/#12+x%41", "a b/ü#?%41+\"\\\n\t.rs");
    let head = rig.repo.commit_saying(branch, "Add it\n\nWhy", [(path, Some("x\n"))]);
    let fork_point = rig.repo.sha("main");
    rig.repo.write("main", [("later.rs", "y\n")]);
    let client = rig.client().await;
    assert_eq!(client.commit(branch).await.unwrap(), head);
    assert_eq!(client.file(path, branch).await.unwrap().unwrap(), "x\n");
    let comparison = client.compare("main", branch).await.unwrap();
    assert_eq!((comparison.merge_base, comparison.commit_messages), (fork_point, vec!["Add it\n\nWhy".into()]));
    assert_eq!(comparison.files.iter().map(|file| &file.path).collect::<Vec<_>>(), [path]);
}

#[tokio::test]
async fn every_kind_of_change_is_listed() {
    let rig = Rig::new().await;
    rig.repo.write("main", [("gone", "bye\n"), ("link", "was a file\n")]);
    let (same, large) = (source(&[]), "line\n".repeat(30_000));
    let files =
        [("lib.rs", None), ("moved.rs", Some(&*same)), ("gone", None), ("image", Some("\0")), ("large", Some(&large))];
    rig.repo.commit("kinds", files);
    rig.repo.write_mode("kinds", "120000", "link", "moved.rs");
    rig.repo.write("kinds", [("z", "last\n")]);
    let files = rig.client().await.pull_files(rig.repo.open_pull("kinds")).await.unwrap();
    let seen: Vec<_> =
        files.iter().map(|f| (&*f.path, f.old_path.as_deref(), f.added, f.removed, f.patch.is_some())).collect();
    let expected = [
        ("gone", None, false, true, true),
        ("image", None, true, false, false),
        ("large", None, true, false, false),
        ("link", None, false, false, true),
        ("moved.rs", Some("lib.rs"), false, false, false),
        ("z", None, true, false, true),
    ];
    assert_eq!(seen, expected);
    assert_eq!(files[5].patch.as_deref(), Some("@@ -0,0 +1 @@\n+last"));
}

#[tokio::test]
async fn long_lists_come_whole_up_to_githubs_caps() {
    let rig = Rig::new().await;
    let head = rig.repo.write("topic", (0..3010).map(|n| (format!("many/{n}"), "x\n")));
    let ids: Vec<_> = (0..250).map(|n| rig.repo.comment(1, "bob", &n.to_string())).collect();
    let client = rig.client().await;
    assert_eq!(client.pull(1).await.unwrap().changed_files, 3011);
    assert_eq!(client.pull_files(1).await.unwrap().len(), 3000);
    assert_eq!(client.compare("main", &head).await.unwrap().files.len(), 300);
    assert_eq!(client.comments(1).await.unwrap().iter().map(|comment| comment.id).collect::<Vec<_>>(), ids);
    assert_eq!(rig.fake.count("GET", "/comments"), 3);
}

#[tokio::test]
async fn only_files_are_read_as_files() {
    let rig = Rig::new().await;
    let large = vec![0xff; 1_100_000];
    rig.repo.write("main", [("dir/large", &large[..]), ("empty", b"")]);
    rig.repo.write_mode("main", "120000", "link", "/elsewhere");
    let head = rig.repo.write_mode("main", "160000", "module", &rig.head);
    let client = rig.client().await;
    assert!(client.file("dir/large", &head).await.unwrap().unwrap() == large);
    assert_eq!(client.file("empty", &head).await.unwrap().unwrap(), "");
    assert_eq!(client.file("lib.rs", &head).await.unwrap().unwrap(), source(&[]));
    for path in ["dir", "link", "module", "absent", "", "dir/../lib.rs", "/lib.rs"] {
        assert_eq!(client.file(path, &head).await.unwrap(), None, "{path}");
    }
    let tree = client.tree(&head).await.unwrap();
    let modes: Vec<_> = tree.entries.iter().map(|entry| format!("{} {}", entry.mode, entry.path)).collect();
    assert_eq!(modes, ["100644 dir/large", "100644 empty", "100644 lib.rs", "120000 link", "160000 module"]);
    assert_eq!((tree.entries[0].size, tree.truncated), (1_100_000, false));
    rig.repo.truncate_trees(2);
    assert!(client.tree(&head).await.unwrap().truncated);
}

#[tokio::test]
async fn the_archive_is_gits_own_and_obeys_attributes() {
    let rig = Rig::new().await;
    let attributes = "lib.rs export-ignore\n.gitattributes export-ignore\nversion export-subst\n";
    let head = rig.repo.write("main", [(".gitattributes", attributes), ("version", "$Format:%H$")]);
    let archive = rig.client().await.archive(&head).await.unwrap();
    let mut files = Vec::new();
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).entries().unwrap() {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        if entry.header().entry_type().is_file() {
            entry.read_to_string(&mut text).unwrap();
            files.push((entry.path().unwrap().display().to_string(), text));
        }
    }
    assert_eq!(files, [(format!("acme-widgets-{}/version", &head[..7]), head)]);
}

#[tokio::test]
async fn only_people_with_write_permission_can_write() {
    let rig = Rig::new().await;
    rig.repo.grant_write("mia");
    let client = rig.client().await;
    for (login, expected) in [("mia", true), ("acme", true), ("bob", false), ("Copilot", false), ("x[bot]", false)] {
        assert_eq!(client.can_write(login).await.unwrap(), expected, "{login}");
    }
}

#[tokio::test]
async fn ci_is_the_latest_of_each_name() {
    let rig = Rig::new().await;
    for (name, conclusion) in [("a", Some("failure")), ("a", Some("success")), ("b", None), ("c", Some("skipped"))] {
        rig.repo.add_check("topic", name, conclusion);
    }
    rig.repo.add_status("topic", "d", "pending");
    rig.repo.add_status("topic", "d", "error");
    let states: Vec<_> = rig.client().await.ci(&rig.head).await.unwrap().iter().map(|check| check.state).collect();
    assert_eq!(states, [CiState::Passed, CiState::Running, CiState::Inconclusive, CiState::Failed]);
}

#[tokio::test]
async fn line_comments_follow_pushes_until_their_line_changes() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    let left = LineComment { side: Side::Old, ..on_line(None, 30) };
    client.review(1, &rig.head, "Review", &[on_line(None, 5), on_line(Some(29), 30), left]).await.unwrap();
    let root = rig.repo.review_comments(1)[0].id;
    rig.repo.reply(root, "helper[bot]", "No");
    rig.repo.thumbs_down(root, "mia");
    client.acknowledge(shadow_domain::github::CommentRef::Line(root)).await.unwrap();
    rig.repo.write("topic", [("lib.rs", format!("top\n{}", source(&[30])))]);

    let comments = client.review_comments(1).await.unwrap();
    let places: Vec<_> = comments.iter().map(|one| (one.side, one.start_line, one.line, one.in_reply_to)).collect();
    let expected = [
        (Side::New, None, None, None),
        (Side::New, Some(30), Some(31), None),
        (Side::Old, None, Some(30), None),
        (Side::New, None, None, Some(root)),
    ];
    assert_eq!(places, expected);
    assert_eq!((comments[0].thumbs_down, comments[3].comment.author.bot), (1, true));
    assert_eq!(client.thumbs_down(root).await.unwrap(), ["mia"]);
    assert_eq!(client.reviews(1).await.unwrap().iter().map(|review| &review.body).collect::<Vec<_>>(), ["Review"]);
}

#[tokio::test]
async fn resolved_threads_are_found_on_every_page() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    client.review(1, &rig.head, "Review", &vec![on_line(None, 5); 102]).await.unwrap();
    let comments = rig.repo.review_comments(1);
    let expected = [(0, "mia"), (101, GHOST)].map(|(index, by)| {
        rig.repo.resolve_thread(comments[index].id, by);
        ResolvedThread { root: comments[index].id, resolved_by: by.into() }
    });
    assert_eq!(client.resolved_threads(1).await.unwrap(), expected);
}

#[tokio::test]
async fn search_finds_open_and_closed_issues_but_no_pull_request() {
    let rig = Rig::new().await;
    let closed = rig.repo.open_issue("bob", "Crash in C++ code", "a & b");
    rig.repo.close(closed);
    let open = rig.repo.new_issue("Slow code").open();
    rig.repo.open_issue("bob", "Unrelated", "");
    let client = rig.client().await;
    let found = client.search_issues("code OR \"a & b\" OR c++").await.unwrap();
    assert_eq!(
        found.iter().map(|issue| (issue.number, issue.open)).collect::<Vec<_>>(),
        [(closed, false), (open, true)]
    );
    assert_eq!(client.search_issues(" ").await.unwrap(), []);
    assert_eq!(kind(client.search_issues(&"x".repeat(257)).await), ErrorKind::Rejected);
}
