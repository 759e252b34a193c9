use flate2::{Compression, write::GzEncoder};
use regex::bytes::Regex;
use shadow_domain::{ErrorKind, change::Side, github::TreeEntry};
use shadow_snapshot::{Builder, Content, MAX_FILE_BYTES, Snapshot};

#[test]
fn both_versions_read_back_from_the_packed_bytes() {
    let packed = Snapshot::of_files(&[("z.py", "new\r\n"), ("a/é.py", ""), ("b.py", "new\r\n")], &[("z.py", "old")]);

    let snapshot = Snapshot::open(packed.bytes()).unwrap();

    let texts = ["z.py", "a/é.py", "b.py", "a/../z.py"].map(|path| snapshot.text(Side::New, path));
    assert_eq!(texts.each_ref().map(Option::as_deref), [Some("new\r\n"), Some(""), Some("new\r\n"), None]);
    assert_eq!(snapshot.text(Side::Old, "z.py").unwrap(), "old");
    assert_eq!(snapshot.file(Side::New, "a/é.py").unwrap().blob, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
}

#[test]
fn what_is_not_text_is_listed_and_cannot_be_read() {
    let mut builder = Builder::default();
    let text = builder.add_file("target", b"/etc/hosts");
    let entry = |path: &str, mode: &str, sha: &str, size| TreeEntry {
        path: path.into(),
        mode: mode.into(),
        sha: sha.into(),
        size,
    };
    let entries = [
        builder.add_file("a", b"\x89PNG\0"),
        entry("b", "120000", &text.sha, 10),
        entry("c", "160000", "1", 0),
        entry("d", "100644", "2", MAX_FILE_BYTES + 1),
        entry("e", "100644", "3", 1),
    ];

    let snapshot = builder.finish(&entries, []);

    let contents: Vec<_> = snapshot.files(Side::New).iter().map(|file| file.content.clone()).collect();
    assert_eq!(contents, [Content::Binary, Content::Link, Content::Submodule, Content::TooLarge, Content::Unavailable]);
    assert!(entries.iter().all(|entry| snapshot.text(Side::New, &entry.path).is_none()));
}

#[test]
fn damaged_bytes_are_refused_or_noticed() {
    let bytes = Snapshot::of_files(&[("a.py", "some text\n")], &[]).bytes();
    for length in 0..bytes.len() {
        assert_eq!(Snapshot::open(bytes.slice(..length)).err().map(|error| error.kind), Some(ErrorKind::Integrity));
    }
    let mut changed = bytes.to_vec();
    changed[3] ^= 1;
    assert!(Snapshot::open(bytes).unwrap().is_intact() && !Snapshot::open(changed.into()).unwrap().is_intact());
}

#[test]
fn a_search_counts_every_hit_and_cannot_probe_a_secret() {
    let text = format!("key = 1\nother\nkey = 'ghp_{}'\nkey = 3\n", "Zq7".repeat(12));
    let snapshot = Snapshot::of_files(&[("a.py", &text), ("b.md", "key")], &[]);
    let search = |pattern| snapshot.search(&Regex::new(pattern).unwrap(), |path| path.ends_with(".py"), 2);

    let [file] = &search("key")[..] else { panic!("expected one file") };
    assert_eq!((file.total, file.hits.len(), file.hits[1].line), (3, 2, 3));
    assert_eq!(file.hits[1].text, "key = '[REDACTED GitHub token]'");
    assert!(search("ghp_Z").is_empty());
}

#[test]
fn an_archive_gives_blobs_only_by_their_true_sha_and_a_cut_one_is_an_error() {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in [("top/same.py", "same"), ("top/stamp.py", "rewritten")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    let archive = tar.into_inner().unwrap().finish().unwrap();
    let tree = [("same.py", "same"), ("stamp.py", "$Format:%H$")];
    let tree = tree.map(|(path, text)| Builder::default().add_file(path, text.as_bytes()));

    let mut builder = Builder::default();
    builder.copy(&Snapshot::of_archive(&archive).unwrap(), &tree.each_ref());

    assert_eq!(tree.map(|entry| builder.has(&entry.sha)), [true, false]);
    assert!(Snapshot::of_archive(&archive[..archive.len() / 2]).is_err());
}

#[test]
fn a_damaged_size_is_not_allocated() {
    let snapshot = Snapshot::of_files(&[("a.txt", "text\n")], &[]);
    let mut file = snapshot.files(Side::New)[0].clone();
    let Content::Text { size, .. } = &mut file.content else { panic!("{file:?}") };
    *size = usize::MAX / 2;
    assert_eq!(snapshot.raw(&file), None);
}
