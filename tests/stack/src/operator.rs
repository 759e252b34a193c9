//! The operator's tools: the `shadow` binary, pointed at the emulator and the fakes, and a browser.

use std::{env, process::Stdio};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdout, Command},
};

use crate::{Stack, emulator::output, package, workspace};

/// A `shadow` command that has ended.
#[derive(Debug)]
pub struct Said {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
    text: String,
}

impl Running {
    /// Waits for a line that holds only a URL.
    pub async fn url(&mut self) -> String {
        loop {
            let start = self.text.len();
            assert_ne!(self.stdout.read_line(&mut self.text).await.unwrap(), 0, "no URL in:\n{}", self.text);
            if self.text[start..].trim().starts_with("http://") {
                return self.text[start..].trim().into();
            }
        }
    }

    pub async fn end(mut self) -> Said {
        self.stdout.read_to_string(&mut self.text).await.unwrap();
        let ended = self.child.wait_with_output().await.unwrap();
        Said { code: ended.status.code().unwrap(), text: self.text + &String::from_utf8_lossy(&ended.stderr) }
    }
}

impl Stack {
    /// `arguments` are split at spaces.
    pub async fn shadow(&self, arguments: &str) -> Said {
        self.start_shadow(arguments, "").await.end().await
    }

    /// With `input` on its standard input.
    pub async fn start_shadow(&self, arguments: &str, input: &str) -> Running {
        let shadow = std::env::var_os("SHADOW_TEST_CLI").map_or_else(|| package::binaries().join("shadow"), Into::into);
        let mut command = Command::from(self.emulator.command(&shadow));
        command.args(arguments.split(' ')).env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", self.model.url());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().expect("shadow is built: run cargo build --workspace");
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        Running { stdout: BufReader::new(child.stdout.take().unwrap()), child, text: String::new() }
    }

    /// Opens `url` in Chromium and clicks each of `clicks`. Returns each page's `url` and `text`.
    pub async fn browse(&self, url: &str, clicks: &[&str]) -> Vec<Value> {
        let chromium = env::var_os("SHADOW_TEST_CHROMIUM").expect("SHADOW_TEST_CHROMIUM: run tests/run");
        let mut node = std::process::Command::new("node");
        node.env_clear()
            .envs(["PATH", "SHADOW_TEST_SCREENSHOTS"].iter().filter_map(|name| Some((name, env::var_os(name)?))));
        node.env("SHADOW_TEST_CHROMIUM", chromium).envs(["HOME", "TMPDIR"].map(|name| (name, self.emulator.folder())));
        node.arg(workspace().join("tests/stack/browse.cjs")).arg(url).args(clicks);
        output(node).await.lines().map(|page| serde_json::from_str(page).unwrap()).collect()
    }
}
