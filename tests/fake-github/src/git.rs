//! A bare repository in a temporary folder, driven through the `git` program.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, LazyLock},
};

use tempfile::TempDir;

use crate::diff::{self, FileDiff};

type Diffs = HashMap<(String, String), Arc<[FileDiff]>>;

/// By its full path, which lets the standard library start it without copying the test's whole process.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).map(|folder| folder.join("git")).find(|git| git.is_file()).unwrap_or("git".into())
});

pub struct Git {
    dir: TempDir,
    /// Each commit gets a later time, so an amend has a new SHA and every run has the same ones.
    time: Cell<u64>,
    diffs: RefCell<Diffs>,
    /// SHAs that are known to be commits.
    commits: RefCell<HashSet<String>>,
}

pub struct Edit {
    pub path: Vec<u8>,
    pub mode: String,
    /// `None` removes the path. For a submodule, the SHA that it points at.
    pub content: Option<Vec<u8>>,
}

pub struct Entry {
    pub mode: String,
    pub kind: String,
    pub sha: String,
    pub size: Option<u64>,
    pub path: String,
}

impl Git {
    pub fn empty() -> Self {
        let dir = tempfile::tempdir().expect("a temporary folder");
        let git = Self { dir, time: Cell::new(1_790_000_000), diffs: RefCell::default(), commits: RefCell::default() };
        git.text(&["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
        git
    }

    pub fn sharing(source: &Path) -> Self {
        let git = Self::empty();
        let common = git.text_in(source, &["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        fs::write(git.path().join("objects/info/alternates"), format!("{common}/objects\n")).expect("alternates");
        if let Ok(shallow) = fs::read(format!("{common}/shallow")) {
            fs::write(git.path().join("shallow"), shallow).expect("the shallow list");
        }
        git.set_branch("main", &git.text_in(source, &["rev-parse", "HEAD"]));
        git
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    fn run(&self, dir: &Path, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let mut command = Command::new(&*PROGRAM);
        command.current_dir(dir).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_LITERAL_PATHSPECS", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
            command.env(format!("GIT_{role}_DATE"), format!("{} +0000", self.time.get()));
        }
        command.args(["-c", "core.fsync=none", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]).args(args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("git on PATH");
        // If git stops reading, its exit status says why.
        let _ = child.stdin.take().expect("a pipe").write_all(input);
        let output = child.wait_with_output().expect("git's output");
        if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }

    pub fn bytes(&self, args: &[&str]) -> Option<Vec<u8>> {
        self.run(self.path(), args, &[]).ok()
    }

    pub fn try_text(&self, args: &[&str]) -> Option<String> {
        self.bytes(args).map(|output| trimmed(&output))
    }

    pub fn text(&self, args: &[&str]) -> String {
        self.text_in(self.path(), args)
    }

    fn text_in(&self, dir: &Path, args: &[&str]) -> String {
        trimmed(&self.run(dir, args, &[]).unwrap_or_else(|error| panic!("git {args:?}: {error}")))
    }

    pub fn resolve(&self, reference: &str) -> Option<String> {
        // Most of a test's time would go to starting git for this.
        let branch = self.path().join("refs/heads").join(reference.trim_start_matches("refs/heads/"));
        let guess = fs::read(branch).map_or(reference.into(), |tip| trimmed(&tip));
        if self.commits.borrow().contains(&guess) {
            return Some(guess);
        }
        let sha = self.try_text(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])?;
        self.commits.borrow_mut().insert(sha.clone());
        Some(sha)
    }

    pub fn sha(&self, reference: &str) -> String {
        self.resolve(reference).unwrap_or_else(|| panic!("no commit is called {reference}"))
    }

    pub fn set_branch(&self, branch: &str, to: &str) {
        self.text(&["update-ref", &format!("refs/heads/{branch}"), to]);
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.try_text(&["merge-base", one, other])
    }

    fn tick(&self) -> u64 {
        self.time.set(self.time.get() + 60);
        self.time.get()
    }

    pub fn commit(&self, branch: &str, message: &str, edits: &[Edit]) -> String {
        let committer = format!("Test <test@example.com> {} +0000", self.tick());
        let mut script = Vec::new();
        let mut push = |bytes: &[u8]| script.extend_from_slice(bytes);
        push(format!("commit refs/heads/{branch}\nmark :1\ncommitter {committer}\n").as_bytes());
        push(format!("data {}\n{message}\n", message.len()).as_bytes());
        if let Some(parent) = self.resolve(&format!("refs/heads/{branch}")).or_else(|| self.resolve("HEAD")) {
            push(format!("from {parent}\n").as_bytes());
        }
        for Edit { path, mode, content } in edits {
            let path: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
            match content {
                None => push(format!("D \"{path}\"\n").as_bytes()),
                Some(sha) if mode == "160000" => push(format!("M {mode} {} \"{path}\"\n", trimmed(sha)).as_bytes()),
                Some(content) => {
                    push(format!("M {mode} inline \"{path}\"\ndata {}\n", content.len()).as_bytes());
                    push(content);
                    push(b"\n");
                }
            }
        }
        push(b"\nget-mark :1\n");
        let output = self.run(self.path(), &["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"], &script);
        trimmed(&output.unwrap_or_else(|error| panic!("git fast-import: {error}")))
    }

    pub fn amend(&self, branch: &str, edits: &[Edit]) -> String {
        let tip = self.text(&["log", "-1", "--format=%P%x00%B", branch, "--"]);
        let (parents, message) = tip.split_once('\0').expect("parents and a message");
        let tree = format!("{}^{{tree}}", self.commit(branch, message, edits));
        let mut args = vec!["commit-tree", &tree, "-m", message];
        args.extend(parents.split_whitespace().flat_map(|parent| ["-p", parent]));
        let sha = self.text(&args);
        self.set_branch(branch, &sha);
        sha
    }

    /// Runs a command that needs a work tree on `branch`, and moves the branch to where it ends.
    pub fn rewrite(&self, branch: &str, args: &[&str]) -> String {
        self.tick();
        let folder = tempfile::tempdir().expect("a temporary folder");
        let work = folder.path().to_str().expect("a UTF-8 folder");
        self.text(&["worktree", "add", "--quiet", "--detach", work, branch]);
        self.text_in(folder.path(), args);
        let sha = self.text_in(folder.path(), &["rev-parse", "HEAD"]);
        self.set_branch(branch, &sha);
        sha
    }

    /// The entries that `git ls-tree` gives for `args`.
    pub fn list(&self, args: &[&str]) -> Option<Vec<Entry>> {
        let listing = self.bytes(&[&["ls-tree", "-z", "--long"], args].concat())?;
        let entry = |line: &str| {
            let (fields, path) = line.split_once('\t')?;
            let mut fields = fields.split_whitespace().map(String::from);
            let (mode, kind, sha) = (fields.next()?, fields.next()?, fields.next()?);
            Some(Entry { mode, kind, sha, size: fields.next()?.parse().ok(), path: path.into() })
        };
        Some(String::from_utf8_lossy(&listing).split('\0').filter_map(entry).collect())
    }

    /// Between two commits, given by SHA.
    pub fn diff(&self, from: &str, to: &str) -> Arc<[FileDiff]> {
        let compute = || {
            let run = |format| self.bytes(&["diff-tree", "-r", "-M", format, from, to]).expect("a diff");
            diff::parse(&String::from_utf8_lossy(&run("-z")), &String::from_utf8_lossy(&run("-p"))).into()
        };
        self.diffs.borrow_mut().entry((from.into(), to.into())).or_insert_with(compute).clone()
    }
}

fn trimmed(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().into()
}
