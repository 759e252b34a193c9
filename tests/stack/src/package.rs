//! The template to deploy.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{emulator::output, workspace};

const DEFINITION: &str = "statemachine/review.asl.json";
const GITHUB_URL: &str = "SHADOW_GITHUB_API_URL";

/// Lays out in `folder` the real template, with each `CodeUri` pointing at a stripped debug binary.
pub async fn template(folder: &Path) -> PathBuf {
    if let Some(built) = env::var_os("SHADOW_TEST_TEMPLATE") {
        return kept_to_the_fake(built.into());
    }
    let binaries = binaries();
    let mut template = fs::read_to_string(workspace().join("template.yaml")).unwrap();
    let names = template.lines().filter_map(|line| line.trim().strip_prefix("Binary: "));
    for name in names.map(String::from).collect::<Vec<_>>() {
        assert!(binaries.join(&name).exists(), "{name} is not built: run cargo build --workspace");
        // Named as `sam build` names it.
        let function = name[..1].to_uppercase() + &name[1..];
        fs::create_dir(folder.join(&function)).unwrap();
        let mut strip = Command::new("strip");
        strip.arg("-o").arg(folder.join(&function).join("bootstrap")).arg(binaries.join(&name));
        output(strip).await;
        template = template.replacen("CodeUri: .\n", &format!("CodeUri: {function}\n"), 1);
    }
    fs::create_dir(folder.join("statemachine")).unwrap();
    fs::copy(workspace().join(DEFINITION), folder.join(DEFINITION)).unwrap();
    fs::write(folder.join("template.yaml"), template).unwrap();
    kept_to_the_fake(folder.join("template.yaml"))
}

/// Packs the debug binaries as a release, and unpacks that in `folder` as an adopter would.
pub async fn release(folder: &Path) -> PathBuf {
    if let Some(built) = env::var_os("SHADOW_TEST_TEMPLATE") {
        return kept_to_the_fake(built.into());
    }
    let steps = r#""$1" stack . "$2" && shasum --check SHA256SUMS && tar -xzf shadow-stack-*.tar.gz"#;
    let mut shell = Command::new("sh");
    shell
        .current_dir(folder)
        .args(["-c", steps, "sh"])
        .arg(workspace().join("scripts/package"))
        .arg(binaries().join("{}"));
    output(shell).await;
    kept_to_the_fake(folder.join(concat!("shadow-stack-", env!("CARGO_PKG_VERSION"), "/template.yaml")))
}

/// Where `cargo build --workspace` puts them: beside a benchmark, and a folder above a test.
pub fn binaries() -> PathBuf {
    env::current_exe().unwrap().ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().into()
}

/// A function that missed GitHub's address would call the real one. So the template and the binaries must agree
/// on the variable's name before anything is deployed.
fn kept_to_the_fake(template: PathBuf) -> PathBuf {
    let text = fs::read_to_string(&template).unwrap();
    let callers = ["Preflight", "Act", "Upkeep"];
    assert_eq!(text.matches(&format!(" {GITHUB_URL}:")).count(), callers.len(), "{callers:?} each need {GITHUB_URL}");
    for function in callers {
        let binary = template.with_file_name(function).join("bootstrap");
        let found = Command::new("grep").args(["-qaF", GITHUB_URL]).arg(binary).status().unwrap();
        assert!(found.success(), "{function} does not read {GITHUB_URL}");
    }
    template
}
