//! Runs git. Only plumbing, so that no setting of the user's changes what comes back.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use async_trait::async_trait;
use shadow_domain::{Error, ErrorKind, Result, github::TreeEntry};
use shadow_preflight::material::Objects;
use shadow_snapshot::Builder;
use tempfile::TempDir;

pub struct Git {
    dir: PathBuf,
    /// An index and an object folder of our own, so that reading the work in progress leaves the repository alone.
    scratch: Option<(TempDir, String)>,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.into(), scratch: None }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C")
            .arg(&self.dir)
            .args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false"])
            .args(arguments);
        // A hook inherits these, and they would outrank `--repo`.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE").stdin(Stdio::null());
        if let Some((scratch, objects)) = &self.scratch {
            git.env("GIT_INDEX_FILE", scratch.path().join("index")).env("GIT_OBJECT_DIRECTORY", scratch.path());
            git.env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                format!("\"{}\"", objects.replace('\\', "\\\\").replace('"', "\\\"")),
            );
        }
        git
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command(arguments).output().map_err(cannot_run)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let message = String::from_utf8_lossy(&output.stderr);
        Err(ErrorKind::Input.because(format!(
            "{}: {}",
            self.dir.display(),
            message.trim().trim_start_matches("fatal: ")
        )))
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end().into())
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    /// The tree that `git add -A` would commit, less any untracked repository.
    pub fn write_work_tree(&mut self) -> Result<String> {
        let paths =
            self.text(&["rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects"])?;
        let (index, objects) = paths.split_once('\n').unwrap_or_default();
        let scratch = TempDir::new().map_err(cannot_run)?;
        if let Ok(modified) = std::fs::metadata(index).and_then(|index| index.modified()) {
            // Git tells a just-edited file by the index's own time, so the copy keeps it.
            let copy = scratch.path().join("index");
            std::fs::copy(index, &copy)
                .and_then(|_| std::fs::File::options().write(true).open(&copy)?.set_modified(modified))
                .map_err(cannot_run)?;
        }
        self.scratch = Some((scratch, objects.into()));
        // Only a repository within this one is listed as a folder. Git cannot add one that has no commit yet.
        let untracked = self.text(&["ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", ":/"])?;
        let nested = untracked.split('\0').filter(|path| path.ends_with('/'));
        let nested: Vec<String> = nested.map(|path| format!(":(top,exclude,literal){path}")).collect();
        let mut add = vec!["add", "--all", "--", ":/"];
        add.extend(nested.iter().map(String::as_str));
        self.bytes(&add)?;
        self.text(&["write-tree"])
    }

    pub fn tree(&self, tree: &str) -> Result<Vec<TreeEntry>> {
        let listing = self.bytes(&["ls-tree", "-r", "-l", "-z", "--full-tree", tree])?;
        let entry = |record: &[u8]| {
            let record = String::from_utf8_lossy(record);
            let (facts, path) = record.split_once('\t')?;
            let [mode, _, sha, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(TreeEntry { path: path.into(), mode: mode.into(), sha: sha.into(), size: size.parse().unwrap_or(0) })
        };
        Ok(listing.split(|byte| *byte == 0).filter_map(entry).collect())
    }

    /// Each renamed file's new path, with its old one.
    pub fn renames(&self, base: &str, head: &str) -> Result<Vec<(String, String)>> {
        let listing = self.bytes(&["diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", base, head])?;
        let fields: Vec<_> = listing.split(|byte| *byte == 0).map(String::from_utf8_lossy).collect();
        Ok(fields.chunks_exact(3).map(|rename| (rename[2].to_string(), rename[1].to_string())).collect())
    }

    fn read_blobs(&self, wanted: &[&TreeEntry], builder: &mut Builder) -> io::Result<()> {
        let mut git =
            self.command(&["cat-file", "--batch", "--buffer"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(mut input), Some(output)) = (git.stdin.take(), git.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let names: String = wanted.iter().map(|entry| format!("{}\n", entry.sha)).collect();
        let writer = std::thread::spawn(move || input.write_all(names.as_bytes()));
        let (mut output, mut header, mut blob) = (BufReader::with_capacity(1 << 16, output), String::new(), Vec::new());
        for entry in wanted {
            header.clear();
            output.read_line(&mut header)?;
            // A partial clone answers `missing`, with no size.
            if let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok()) {
                blob.resize(size + 1, 0);
                output.read_exact(&mut blob)?;
                builder.add(&entry.sha, &blob[..size]);
            }
        }
        drop(writer.join());
        if git.wait()?.success() { Ok(()) } else { Err(io::Error::other("cat-file failed")) }
    }
}

#[async_trait]
impl Objects for Git {
    async fn fill(&self, wanted: &[&TreeEntry], builder: &mut Builder) -> Result<()> {
        if wanted.is_empty() { Ok(()) } else { self.read_blobs(wanted, builder).map_err(cannot_run) }
    }
}

fn cannot_run(error: io::Error) -> Error {
    ErrorKind::Operator.because(format!("git could not be run: {error}"))
}
