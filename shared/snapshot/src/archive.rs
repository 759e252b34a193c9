//! GitHub's tar.gz of a commit, as a source of blobs.

use std::io::{self, Read};

use flate2::read::GzDecoder;
use shadow_domain::{ErrorKind, Result};

use crate::{Builder, MAX_FILE_BYTES, MAX_TOTAL_BYTES, Snapshot};

const MAX_ENTRIES: usize = 500_000;
/// Binary and large files are unpacked too, only to be passed over.
const MAX_UNPACKED_BYTES: u64 = 4 * MAX_TOTAL_BYTES;

impl Snapshot {
    /// An archive is not the tree: `.gitattributes` can hide files from it and rewrite them. So each blob is named
    /// by the SHA of what really came, and callers pick from the result by SHA, with [`Builder::copy`].
    pub fn of_archive(archive: &[u8]) -> Result<Self> {
        unpack(archive).map_err(|error| ErrorKind::Transient.because(format!("the archive cannot be read: {error}")))
    }
}

fn unpack(archive: &[u8]) -> io::Result<Snapshot> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive));
    let (mut builder, mut files, mut bytes) = (Builder::default(), Vec::new(), Vec::new());
    let (mut kept, mut unpacked) = (0, 0);
    for entry in archive.entries()?.take(MAX_ENTRIES) {
        let mut entry = entry?;
        unpacked += entry.size();
        if kept > MAX_TOTAL_BYTES || unpacked > MAX_UNPACKED_BYTES {
            break;
        }
        if !entry.header().entry_type().is_file() || entry.size() > MAX_FILE_BYTES {
            continue;
        }
        bytes.clear();
        kept += entry.read_to_end(&mut bytes)? as u64;
        // Every path starts with a folder named after the commit.
        if let Some((_, path)) = String::from_utf8_lossy(&entry.path_bytes()).split_once('/') {
            files.push(builder.add_file(path, &bytes));
        }
    }
    Ok(builder.finish(&files, []))
}
