//! Records the commit that a release is built from. A debug build is not made again for every commit.

use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-env-changed=SHADOW_COMMIT");
    if env::var_os("SHADOW_COMMIT").is_some() || env::var("PROFILE").as_deref() != Ok("release") {
        return;
    }
    let git = |arguments: &[&str]| {
        let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_string())
    };
    if let Some((commit, log)) = git(&["rev-parse", "HEAD"]).zip(git(&["rev-parse", "--git-path", "logs/HEAD"])) {
        println!("cargo::rustc-env=SHADOW_COMMIT={commit}\ncargo::rerun-if-changed={log}");
    }
}
