//! Collects blobs, from wherever they come, and packs them under the paths of a tree.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use sha1::{Digest, Sha1};
use shadow_domain::{FORMAT, github::TreeEntry, to_json};

use crate::{Content, File, Index, MAX_FILE_BYTES, Snapshot};

/// Git calls a file binary when this many first bytes hold a NUL.
const BINARY_PROBE: usize = 8000;

#[derive(Default)]
pub struct Builder {
    data: Vec<u8>,
    blobs: HashMap<String, Content>,
}

impl Builder {
    pub fn has(&self, blob: &str) -> bool {
        self.blobs.contains_key(blob)
    }

    pub fn add(&mut self, blob: &str, bytes: &[u8]) {
        if self.has(blob) {
            return;
        }
        let content = if memchr::memchr(0, &bytes[..bytes.len().min(BINARY_PROBE)]).is_some() {
            Content::Binary
        } else {
            self.append(&lz4_flex::block::compress(bytes), bytes.len())
        };
        self.blobs.insert(blob.into(), content);
    }

    /// Adds a file whose SHA is not known yet, and returns its entry.
    pub fn add_file(&mut self, path: &str, bytes: &[u8]) -> TreeEntry {
        let entry =
            TreeEntry { path: path.into(), mode: "100644".into(), sha: blob_sha(bytes), size: bytes.len() as u64 };
        self.add(&entry.sha, bytes);
        entry
    }

    /// Takes the `wanted` blobs that `other` has, without unpacking them.
    pub fn copy(&mut self, other: &Snapshot, wanted: &[&TreeEntry]) {
        let wanted: HashSet<&str> = wanted.iter().map(|entry| entry.sha.as_str()).collect();
        for file in other.index.head.iter().filter(|file| wanted.contains(file.blob.as_str())) {
            let content = match &file.content {
                _ if self.has(&file.blob) => continue,
                Content::Text { packed, size } => match other.bytes.get(packed.clone()) {
                    Some(packed) => self.append(packed, *size),
                    None => continue,
                },
                Content::Binary => Content::Binary,
                _ => continue,
            };
            self.blobs.insert(file.blob.clone(), content);
        }
    }

    /// Entries whose blob was never added are listed without their text.
    pub fn finish<'a>(
        mut self,
        head: impl IntoIterator<Item = &'a TreeEntry>,
        old: impl IntoIterator<Item = &'a TreeEntry>,
    ) -> Snapshot {
        let index = Index { format: FORMAT, head: self.files(head), old: self.files(old) };
        let json = to_json(&index);
        self.data.extend(json.as_bytes());
        self.data.extend((json.len() as u64).to_le_bytes());
        Snapshot { bytes: self.data.into(), index }
    }

    fn files<'a>(&self, entries: impl IntoIterator<Item = &'a TreeEntry>) -> Vec<File> {
        let file = |entry: &TreeEntry| {
            let content = match (entry.mode.as_str(), self.blobs.get(&entry.sha)) {
                ("120000", _) => Content::Link,
                ("160000", _) => Content::Submodule,
                (_, Some(content)) => content.clone(),
                _ if entry.size > MAX_FILE_BYTES => Content::TooLarge,
                _ => Content::Unavailable,
            };
            File { path: entry.path.clone(), blob: entry.sha.clone(), content }
        };
        let mut files: Vec<File> = entries.into_iter().map(file).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    fn append(&mut self, packed: &[u8], size: usize) -> Content {
        let start = self.data.len();
        self.data.extend_from_slice(packed);
        Content::Text { packed: start..self.data.len(), size }
    }
}

fn blob_sha(bytes: &[u8]) -> String {
    hex::encode(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

impl Snapshot {
    /// Whether each text is what its SHA names. For a cached archive, which no stamp covers.
    pub fn is_intact(&self) -> bool {
        let texts = self.index.head.par_iter().filter(|file| file.is_text());
        texts.all(|file| self.raw(file).is_some_and(|raw| blob_sha(&raw) == file.blob))
    }

    /// A snapshot of files given as text.
    pub fn of_files(head: &[(&str, &str)], old: &[(&str, &str)]) -> Self {
        let mut builder = Builder::default();
        let mut entries = |files: &[(&str, &str)]| -> Vec<TreeEntry> {
            files.iter().map(|(path, text)| builder.add_file(path, text.as_bytes())).collect()
        };
        let (head, old) = (entries(head), entries(old));
        builder.finish(&head, &old)
    }
}
