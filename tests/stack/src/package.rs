//! The template to deploy.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{emulator::output, workspace};

const DEFINITION: &str = "statemachine/review.asl.json";

/// Lays out in `folder` the real template, with each `CodeUri` pointing at a stripped debug binary.
pub async fn template(folder: &Path) -> PathBuf {
    let mut template = fs::read_to_string(workspace().join("template.yaml")).unwrap();
    refuse_unread_variables(&template);
    if let Some(built) = env::var_os("SHADOW_TEST_TEMPLATE") {
        return built.into();
    }
    let test = env::current_exe().unwrap();
    let binaries = test.ancestors().nth(2).unwrap();
    let names = template.lines().filter_map(|line| line.trim().strip_prefix("Binary: "));
    for name in names.map(String::from).collect::<Vec<_>>() {
        assert!(binaries.join(&name).exists(), "{name} is not built: run cargo build --workspace");
        fs::create_dir(folder.join(&name)).unwrap();
        let mut strip = Command::new("strip");
        strip.arg("-o").arg(folder.join(&name).join("bootstrap")).arg(binaries.join(&name));
        output(strip).await;
        template = template.replacen("CodeUri: .\n", &format!("CodeUri: {name}\n"), 1);
    }
    fs::create_dir(folder.join("statemachine")).unwrap();
    fs::copy(workspace().join(DEFINITION), folder.join(DEFINITION)).unwrap();
    fs::write(folder.join("template.yaml"), template).unwrap();
    folder.join("template.yaml")
}

/// A function that missed its variable would fall back on a default, and GitHub's default address is the real one.
fn refuse_unread_variables(template: &str) {
    let keys = template.lines().filter_map(|line| Some(line.trim().split_once(": !Ref ")?.0));
    for name in keys.filter(|key| key.chars().all(|c| c.is_ascii_uppercase() || c == '_')) {
        let mut grep = Command::new("grep");
        grep.args(["-rqF", "--include=*.rs", "--exclude-dir=tests", &format!("\"{name}\""), "shared", "functions"]);
        assert!(grep.current_dir(workspace()).status().unwrap().success(), "no function reads {name}");
    }
}
