//! The Python files of a folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shadow_gate::Taxonomy;

use crate::{Place, Scan, Source, Unreadable};

const MAX_FILE_BYTES: u64 = 8 << 20;
const NEVER_SOURCE: [&str; 6] = [".git", ".tox", ".nox", "__pycache__", "node_modules", "site-packages"];
/// Skipped unless they are packages.
const SELDOM_SOURCE: [&str; 4] = ["build", "dist", "venv", ".venv"];

/// Scans a folder, or one file. Links to folders are not followed.
pub fn scan_path(root: &Path, taxonomy: &Taxonomy) -> io::Result<Scan> {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    let is_folder = fs::metadata(root)?.is_dir();
    let base = if is_folder { root } else { root.parent().unwrap_or(root) };
    let relative = |path: &Path| {
        let parts: Vec<_> = path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
        parts.join("/")
    };
    let fault = |path: &Path, error: io::Error| Unreadable {
        place: Place { path: relative(path), line: 1 },
        reason: error.to_string(),
    };
    let mut folders = Vec::new();
    if is_folder {
        list(root, &mut folders, &mut files)?;
    } else {
        files.push(root.into());
    }
    while let Some(folder) = folders.pop() {
        unreadable.extend(list(&folder, &mut folders, &mut files).err().map(|error| fault(&folder, error)));
    }
    files.sort();
    let mut sources = Vec::new();
    for (path, text) in files.iter().zip(files.par_iter().map(|path| read(path)).collect::<Vec<_>>()) {
        match text {
            Ok(text) => sources.push(Source { path: relative(path), text }),
            Err(error) => unreadable.push(fault(path, error)),
        }
    }
    let absolute = root.canonicalize()?;
    let package = absolute.file_name().and_then(|name| name.to_str()).filter(|_| root.join("__init__.py").exists());
    let mut scan = crate::scan(&sources, package, taxonomy);
    scan.files = files.len();
    scan.unreadable.extend(unreadable);
    scan.unreadable.sort();
    Ok(scan)
}

fn list(folder: &Path, folders: &mut Vec<PathBuf>, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        if entry.file_type()?.is_dir() {
            let skipped = NEVER_SOURCE.iter().any(|never| name == *never)
                || SELDOM_SOURCE.iter().any(|seldom| name == *seldom) && !path.join("__init__.py").exists()
                || path.join("pyvenv.cfg").exists();
            folders.extend((!skipped).then_some(path));
        } else if path.extension().is_some_and(|extension| extension == "py") {
            files.push(path);
        }
    }
    Ok(())
}

fn read(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = String::from_utf8(fs::read(path)?).or_else(|error| {
        // The names that matter are ASCII in whichever encoding a file declares.
        let text = String::from_utf8_lossy(error.as_bytes());
        let declared = text.lines().take(2).any(|line| line.starts_with('#') && line.contains("coding"));
        if declared { Ok(text.into_owned()) } else { Err(io::Error::other("not UTF-8, and declares no encoding")) }
    })?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}
