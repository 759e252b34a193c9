//! One MiniStack process, and the clients that talk to it.

use std::{
    fs::{self, File},
    net::TcpListener,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_sfn::config::{Credentials, SharedCredentialsProvider};
use serde_json::json;
use tempfile::TempDir;

use crate::{eventually, workspace};

const REGION: &str = "us-east-1";
const KEY: &str = "test";
/// Waits and retry delays last this share of their time. At zero, a run could use up its retries on a held lease.
const WAIT_SCALE: f64 = 0.01;

pub struct Emulator {
    pub url: String,
    pub config: SdkConfig,
    pub http: reqwest::Client,
    server: Child,
    folder: TempDir,
}

impl Emulator {
    /// The functions inherit the server's environment, which is how they find `model_url`.
    pub async fn start(model_url: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        let log = File::create(folder.path().join("emulator.log")).unwrap();
        let server = tool("ministack/bin/ministack", folder.path(), &url)
            .envs([("BIND_HOST", "127.0.0.1"), ("MINISTACK_HOST", "127.0.0.1"), ("GATEWAY_PORT", &port.to_string())])
            .envs([("SFTP_ENABLED", "0"), ("IOT_MTLS_ENABLED", "0"), ("LAMBDA_EXECUTOR", "local")])
            // AWS's usual limit. Unset, it would follow this machine's memory.
            .env("LAMBDA_ACCOUNT_CONCURRENCY", "1000")
            // Enforces the functions' IAM policies.
            .env("AUTH", "true")
            .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", model_url)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .process_group(0)
            .spawn()
            .expect("MiniStack in .tools: run tests/run");
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .endpoint_url(&url)
            .region(Region::new(REGION))
            .credentials_provider(SharedCredentialsProvider::new(Credentials::new(KEY, KEY, None, None, "emulator")))
            .build();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut emulator = Self { url, config, http, server, folder };
        eventually("the emulator", async || {
            assert_eq!(emulator.server.try_wait().unwrap(), None, "the emulator ended");
            let configure = emulator.http.post(format!("{}/_ministack/config", emulator.url));
            let answer = configure.json(&json!({"stepfunctions._SFN_WAIT_SCALE": WAIT_SCALE})).send().await;
            answer.ok()?.error_for_status().ok()
        })
        .await;
        emulator
    }

    /// The parent of every function's process.
    pub fn process(&self) -> u32 {
        self.server.id()
    }

    /// Removed with the emulator.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// `program` is an absolute path.
    pub fn command(&self, program: &Path) -> Command {
        tool(program, self.folder(), &self.url)
    }

    pub async fn sam(&self, arguments: &[&str]) -> String {
        let mut sam = tool("sam/bin/sam", self.folder(), &self.url);
        sam.args(arguments).envs([("SAM_CLI_TELEMETRY", "0"), ("SAM_CLI_POLL_DELAY", "1")]);
        output(sam).await
    }

    /// One call through the SAM CLI's boto3, to a service whose SDK Shadow does not build.
    pub async fn boto(&self, service: &str, call: &str) -> String {
        let mut python = tool("sam/bin/python", self.folder(), &self.url);
        python.arg("-c").arg(format!("import boto3; client = boto3.client('{service}'); print(client.{call})"));
        output(python).await
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // The functions are the server's children, in its process group.
        let _ = Command::new("sh").arg("-c").arg(format!("kill -s KILL -- -{}", self.server.id())).status();
        let _ = self.server.wait();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder().join("emulator.log")).unwrap_or_default();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("The end of the emulator's log:\n{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

/// A tool that knows no account but the emulator's.
fn tool(path: impl AsRef<Path>, folder: &Path, url: &str) -> Command {
    let mut command = Command::new(workspace().join(".tools").join(path));
    command
        .env_clear()
        .current_dir(folder)
        .stdin(Stdio::null())
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .envs([("HOME", folder), ("TMPDIR", folder)])
        .envs([("AWS_ENDPOINT_URL", url), ("AWS_EC2_METADATA_DISABLED", "true")])
        .envs([("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", KEY)])
        .envs([("AWS_REGION", REGION), ("AWS_DEFAULT_REGION", REGION)]);
    command
}

/// What a command prints. It must succeed.
pub async fn output(command: Command) -> String {
    let mut command = tokio::process::Command::from(command);
    let program = command.as_std().get_program().to_owned();
    let output = command.kill_on_drop(true).output().await.unwrap_or_else(|error| panic!("{program:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{program:?} failed:\n{stdout}{stderr}");
    stdout.into()
}
