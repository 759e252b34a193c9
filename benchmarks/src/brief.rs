//! How much of the code that shows a bug the brief names, and how large the brief is.

use std::{fs, path::PathBuf};

use anyhow::Context;
use serde::Deserialize;
use shadow::local::Checkout;
use shadow_code::Codebase;
use shadow_domain::{change::Piece, settings::Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// A JSON list of changes: id, repo, base_sha, head_sha and needs.
    corpus: PathBuf,
    /// Holds each repository as `owner/name`, `owner+name` or `owner+name/repo`.
    repositories: PathBuf,
    /// The shorter brief that each change would get as a later push.
    #[arg(long)]
    as_push: bool,
    /// Write each brief into this folder.
    #[arg(long)]
    keep: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    repo: String,
    base_sha: String,
    head_sha: String,
    /// Where the bug is.
    file: Option<String>,
    #[serde(default)]
    needs: Vec<Need>,
}

/// Code outside the diff that shows the bug.
#[derive(Deserialize)]
struct Need {
    path: String,
    /// `Type.name`, perhaps followed by a remark.
    symbol: String,
    line: u32,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let corpus = fs::read(&arguments.corpus).with_context(|| arguments.corpus.display().to_string())?;
    let cases: Vec<Case> = serde_json::from_slice(&corpus)?;
    // For each need: whether it is in the bug's own file, and how the brief names it.
    let (mut sizes, mut needs) = (Vec::new(), Vec::new());
    for case in &cases {
        let flat = case.repo.replace('/', "+");
        let folders = [format!("{flat}/repo"), flat, case.repo.clone()].map(|name| arguments.repositories.join(name));
        let folder = folders.iter().find(|folder| folder.is_dir()).with_context(|| format!("no {}", case.repo))?;
        let checkout = Checkout::open(folder, Some(&case.base_sha), Some(&case.head_sha))?;
        let material = checkout.material(&Settings::default()).await?;
        let pieces: Vec<Piece> = material.change.files.iter().map(|file| file.whole()).collect();
        let codebase = Codebase::new(material.snapshot, material.change, Default::default());
        let brief = if arguments.as_push { codebase.push_brief(&pieces) } else { codebase.brief(&pieces) };
        if let Some(keep) = &arguments.keep {
            fs::create_dir_all(keep)?;
            fs::write(keep.join(format!("{}.txt", case.id)), &brief)?;
        }
        sizes.push(brief.chars().count());
        println!("{}: {} characters", case.id, brief.chars().count());
        for need in &case.needs {
            let named = named_in(&brief, need);
            println!("  {}: {} in {}", named.unwrap_or("MISSED"), need.symbol, need.path);
            needs.push((case.file.as_ref() == Some(&need.path), named));
        }
    }
    for (title, same_file) in [("All needs", None), ("In the bug's file", Some(true)), ("In other files", Some(false))]
    {
        let group: Vec<_> = needs.iter().filter(|need| same_file.is_none_or(|same| need.0 == same)).collect();
        let [shown, index, outline] =
            ["shown", "index", "outline"].map(|how| group.iter().filter(|need| need.1 == Some(how)).count());
        println!(
            "{title}: {} of {} ({shown} shown, {index} in the index, {outline} in an outline)",
            shown + index + outline,
            group.len()
        );
    }
    sizes.sort_unstable();
    let largest = sizes.last().context("the corpus is empty")?;
    println!(
        "Median size: {} characters; largest: {largest}",
        (sizes[sizes.len() / 2] + sizes[(sizes.len() - 1) / 2]) / 2
    );
    Ok(())
}

/// The need's own line is shown, or its symbol is an entry under its own path, in the index or an outline. A call
/// to it in a hunk, or its file's name alone, does not count.
fn named_in(brief: &str, need: &Need) -> Option<&'static str> {
    let last_part = |label: &str| label.rsplit(['.', ':']).next().unwrap_or_default().to_string();
    let name = last_part(need.symbol.split([' ', '(']).next().unwrap_or_default());
    let section = brief.split("\n## ").find(|section| section.starts_with(&format!("{} (", need.path)));
    let rows = || section.unwrap_or_default().lines();
    let is_row =
        |row: &str| row.strip_prefix([' ', '+']).is_some_and(|row| row.starts_with(&format!("{}|", need.line)));
    let is_entry = |line: &str| {
        let entry = line.strip_prefix(&format!("{}:", need.path)).and_then(|entry| entry.split_once(": "));
        entry.and_then(|(place, _)| place.split_once(' ')).is_some_and(|(_, label)| last_part(label) == name)
    };
    let mut outline = rows().filter(|row| row.starts_with("Also in this file:")).flat_map(|row| row.split(' '));
    if rows().any(is_row) {
        Some("shown")
    } else if brief.lines().any(is_entry) {
        Some("index")
    } else {
        outline.any(|entry| entry.starts_with(&format!("{name}:"))).then_some("outline")
    }
}
