//! A source tree packed into one object. Tools read it, never the file system.
//!
//! Layout: each text blob compressed on its own with LZ4, then a JSON index, then the index's length in eight
//! bytes. A file is read without unpacking the rest.

mod archive;
mod builder;
mod search;

use std::ops::Range;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shadow_domain::{
    ErrorKind, FORMAT, Result,
    change::{Change, ChangedFile, Side},
    digest,
    dossier::SnapshotRef,
    redact::redact,
    store::Blobs,
};

pub use builder::Builder;
pub use search::{FileHits, Hit};

/// Unchanged files past this size are listed, without their text.
pub const MAX_FILE_BYTES: u64 = 2 << 20;
pub const MAX_CHANGED_FILE_BYTES: u64 = 16 << 20;
/// Of all the text in one snapshot.
pub const MAX_TOTAL_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    /// Git's SHA of the blob.
    pub blob: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text { packed: Range<usize>, size: usize },
    Binary,
    Link,
    Submodule,
    TooLarge,
    Unavailable,
}

impl File {
    pub fn is_text(&self) -> bool {
        matches!(self.content, Content::Text { .. })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    format: u32,
    head: Vec<File>,
    old: Vec<File>,
}

pub struct Snapshot {
    bytes: Bytes,
    index: Index,
}

impl Snapshot {
    pub fn open(bytes: Bytes) -> Result<Self> {
        let index = bytes.split_last_chunk().and_then(|(rest, length)| {
            let start = rest.len().checked_sub(u64::from_le_bytes(*length).try_into().ok()?)?;
            serde_json::from_slice::<Index>(&rest[start..]).ok().filter(|index| index.format == FORMAT)
        });
        Ok(Self { index: index.ok_or_else(|| ErrorKind::Integrity.because("the snapshot cannot be read"))?, bytes })
    }

    /// Stores the snapshot under `prefix`, named by its content.
    pub async fn save(&self, blobs: &dyn Blobs, prefix: &str) -> Result<SnapshotRef> {
        let sha256 = digest::sha256(&self.bytes);
        let key = format!("{prefix}/{sha256}");
        blobs.put(&key, self.bytes()).await?;
        Ok(SnapshotRef { key, sha256 })
    }

    pub async fn load(blobs: &dyn Blobs, reference: &SnapshotRef) -> Result<Self> {
        match blobs.get(&reference.key).await? {
            Some(bytes) if digest::sha256(&bytes) == reference.sha256 => Self::open(bytes),
            Some(_) => Err(ErrorKind::Integrity.because("the snapshot does not match its stamp")),
            None => Err(ErrorKind::Integrity.because("the snapshot is missing; it may have expired")),
        }
    }

    pub fn bytes(&self) -> Bytes {
        self.bytes.clone()
    }

    /// `Side::New` is the whole head tree. `Side::Old` is the changed files alone, under their old paths.
    /// Both are sorted by path.
    pub fn files(&self, side: Side) -> &[File] {
        match side {
            Side::New => &self.index.head,
            Side::Old => &self.index.old,
        }
    }

    pub fn file(&self, side: Side, path: &str) -> Option<&File> {
        let files = self.files(side);
        files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &files[index])
    }

    /// The bytes as git has them, secrets included. Never for a model or an output.
    pub fn raw(&self, file: &File) -> Option<Vec<u8>> {
        let Content::Text { packed, size } = &file.content else { return None };
        // LZ4 packs no tighter than this, so a damaged index cannot ask for all the memory there is.
        let packed = self.bytes.get(packed.clone()).filter(|packed| *size / 256 <= packed.len())?;
        lz4_flex::block::decompress(packed, *size).ok()
    }

    /// The text as a model may see it. `str::lines` counts its lines as git does.
    pub fn text(&self, side: Side, path: &str) -> Option<String> {
        Some(readable(&self.raw(self.file(side, path)?)?))
    }

    /// One version of a changed file, under whichever path it had then. `None` where it did not exist.
    pub fn version(&self, changed: &ChangedFile, side: Side) -> Option<&File> {
        use shadow_domain::change::Status::{Added, Deleted};
        match (side, changed.status) {
            (Side::New, Deleted) | (Side::Old, Added) => None,
            (Side::New, _) => self.file(side, &changed.path),
            (Side::Old, _) => self.file(side, changed.base_path()),
        }
    }

    /// The text of any file by the path that `change` knows it by. One that did not change has only its present version.
    pub fn text_in(&self, change: &Change, path: &str, side: Side) -> String {
        change
            .file(path)
            .map_or_else(|| self.text(side, path).unwrap_or_default(), |file| self.version_text(file, side))
    }

    /// [`Self::text`] of [`Self::version`]; empty where there is none.
    pub fn version_text(&self, changed: &ChangedFile, side: Side) -> String {
        self.version(changed, side).and_then(|file| self.raw(file)).map(|raw| readable(&raw)).unwrap_or_default()
    }
}

fn readable(raw: &[u8]) -> String {
    redact(&String::from_utf8_lossy(raw)).into_owned()
}
