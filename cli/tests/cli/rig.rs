//! A repository in a temporary folder, and the binary run in it.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};
use shadow_fake_model::{FakeModel, Reply};
use tempfile::TempDir;

pub const CART: &str =
    "def average(prices):\n    if not prices:\n        return 0\n    return sum(prices) / len(prices)\n";
pub const WRONG: &str = "sum(prices) / (len(prices) - 1)";

pub struct Project {
    pub home: TempDir,
    /// Where commands run.
    pub dir: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl Project {
    pub fn empty() -> Self {
        let home = TempDir::new().unwrap();
        let project = Self { dir: home.path().join("my repo"), home, variables: Vec::new() };
        fs::create_dir(&project.dir).unwrap();
        project.git("init -q -b main");
        project
    }

    /// `main` has two commits, the second of which adds `second.py`.
    pub fn new() -> Self {
        let project = Self::empty();
        project.commit("shop/cart.py", CART);
        project.commit("second.py", "second = 2\n");
        project
    }

    /// With a bug in the working tree, and a model that finds and upholds it.
    pub async fn buggy() -> (Self, FakeModel) {
        let (mut project, model) = (Self::new(), FakeModel::start().await);
        project.write("shop/cart.py", &CART.replace("sum(prices) / len(prices)", WRONG));
        project.variables =
            vec![("SHADOW_BASE_URL", format!("{}/v1", model.url())), ("SHADOW_MODEL", "openai:local".into())];
        model.script(|asked| if asked.offers("submit_verdict") { upheld() } else { found("Divides by one too few") });
        (project, model)
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn commit(&self, path: &str, text: &str) {
        self.write(path, text);
        self.git(&format!("add -- {path}"));
        self.git("commit -q -m Change");
    }

    pub fn git(&self, arguments: &str) -> String {
        let run = self.run("git", arguments);
        assert_eq!(run.code, 0, "git {arguments}: {run:?}");
        run.stdout.trim().into()
    }

    pub fn shadow(&self, arguments: &str) -> Run {
        self.run(env!("CARGO_BIN_EXE_shadow"), arguments)
    }

    /// The paths that `shadow review` accounts for.
    pub fn changed(&self, arguments: &str) -> Vec<String> {
        let report = self.shadow(&format!("review --format json {arguments}")).json();
        report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().into()).collect()
    }

    fn run(&self, program: &str, arguments: &str) -> Run {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.dir).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path());
        command.env("GIT_CEILING_DIRECTORIES", self.home.path().parent().unwrap());
        command.envs([("AWS_EC2_METADATA_DISABLED", "true"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        // With these fixed, so is every commit's SHA.
        for (field, value) in [("NAME", "Test"), ("EMAIL", "test@example.com"), ("DATE", "2026-01-01T00:00:00Z")] {
            command.envs(["AUTHOR", "COMMITTER"].map(|role| (format!("GIT_{role}_{field}"), value)));
        }
        let output = command.envs(self.variables.clone()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

pub fn found(title: &str) -> Reply {
    let finding = json!({
        "path": "shop/cart.py", "line": 4, "title": title, "severity": "medium", "confidence": 7,
        "failure": "One price raises `ZeroDivisionError`.", "hypothesis": "The divisor is 0 for a single price.",
        "evidence": [{"path": "shop/cart.py", "line": 4, "quote": WRONG}],
        "suggestion": "    return sum(prices) / len(prices)",
    });
    Reply::tool("submit_findings", json!({"findings": [finding], "summary": "Changes the average."}))
}

pub fn upheld() -> Reply {
    let challenge = "The guard covers only an empty list.";
    Reply::tool("submit_verdict", json!({"verdict": "upheld", "confidence": 9, "challenge": challenge, "evidence": []}))
}
