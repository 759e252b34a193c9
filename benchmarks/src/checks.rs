//! The exact checks on real projects: alarms on merged commits, and catches of planted breakages.

mod plants;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use shadow::local::{Checkout, Git};
use shadow_code::Codebase;
use shadow_domain::{
    change::{Change, ChangedFile, Side},
    diff, digest,
    github::TreeEntry,
    settings::Settings,
};
use shadow_snapshot::{Builder, Snapshot};

use plants::Plant;

#[derive(clap::Args)]
pub struct Arguments {
    /// Git repositories, which may be bare.
    #[arg(required = true)]
    repositories: Vec<PathBuf>,
    /// How many of each one's last first-parent commits to check.
    #[arg(long, default_value_t = 100)]
    commits: usize,
    /// The most breakages of each kind to plant in each.
    #[arg(long, default_value_t = 20)]
    plants: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// List the leads too.
    #[arg(long)]
    leads: bool,
}

#[derive(Default)]
struct Totals {
    commits: usize,
    alarms: usize,
    leads: usize,
    /// Caught and planted, by kind.
    plants: BTreeMap<&'static str, (usize, usize)>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut totals = Totals::default();
    for repository in &arguments.repositories {
        println!("{} at {}", repository.display(), Git::new(repository).text(&["rev-parse", "--short", "HEAD"])?);
        history(repository, &arguments, &mut totals).await?;
        breakages(repository, &arguments, &mut totals).await?;
    }
    println!("\n{} commits: {} alarms, {} leads", totals.commits, totals.alarms, totals.leads);
    let all = totals.plants.values().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    for (kind, (caught, planted)) in totals.plants.into_iter().chain([("all", all)]).filter(|(_, count)| count.1 > 0) {
        println!("{kind}: caught {caught} of {planted} ({:.1}%)", 100.0 * caught as f64 / planted as f64);
    }
    Ok(())
}

/// Every alarm is listed, since only reading it shows whether it is false.
async fn history(repository: &Path, arguments: &Arguments, totals: &mut Totals) -> anyhow::Result<()> {
    let (settings, count) = (Settings::default(), format!("--max-count={}", arguments.commits));
    let commits = Git::new(repository).text(&["rev-list", "--first-parent", "--min-parents=1", &count, "HEAD"])?;
    for commit in commits.lines() {
        let material =
            Checkout::open(repository, Some(&format!("{commit}^")), Some(commit))?.material(&settings).await?;
        let codebase = Codebase::new(material.snapshot, material.change, Default::default());
        let checked = shadow_checks::run(&codebase, &settings.review);
        for finding in &checked.findings {
            println!(
                "  ALARM {} {}:{} {}. {}",
                &commit[..10],
                finding.path,
                finding.line,
                finding.title,
                finding.failure
            );
        }
        for lead in checked.leads.iter().filter(|_| arguments.leads) {
            println!("  lead {} {}", &commit[..10], lead.text);
        }
        totals.commits += 1;
        totals.alarms += checked.findings.len();
        totals.leads += checked.leads.len();
    }
    Ok(())
}

async fn breakages(repository: &Path, arguments: &Arguments, totals: &mut Totals) -> anyhow::Result<()> {
    let settings = Settings::default();
    let head = Checkout::open(repository, Some("HEAD"), Some("HEAD"))?.material(&settings).await?.snapshot;
    let tree = Git::new(repository).tree("HEAD")?;
    let files =
        head.files(Side::New).iter().filter_map(|file| Some((file.path.as_str(), head.text(Side::New, &file.path)?)));
    let mut by_kind: BTreeMap<&str, Vec<Plant>> = BTreeMap::new();
    for plant in plants::sites(files) {
        by_kind.entry(plant.kind).or_default().push(plant);
    }
    for (kind, mut plants) in by_kind {
        plants.sort_by_cached_key(|plant| digest::short(&[&arguments.seed.to_string(), &plant.path, &plant.name]));
        plants.truncate(arguments.plants);
        let mut caught = 0;
        for plant in &plants {
            let checked = shadow_checks::run(&planted(&head, &tree, plant), &settings.review);
            let mut findings = checked.findings.iter().filter(|finding| finding.check.as_deref() == Some(plant.check));
            if findings.any(|finding| finding.path == plant.path) {
                caught += 1;
            } else {
                let hint = if checked.leads.is_empty() { "" } else { " (a lead)" };
                println!("  MISSED{hint} {kind}: {} in {}, used at {}", plant.name, plant.path, plant.witness);
            }
        }
        println!("  {kind}: caught {caught} of {}", plants.len());
        let total = totals.plants.entry(kind).or_default();
        *total = (total.0 + caught, total.1 + plants.len());
    }
    Ok(())
}

/// The head tree with one file broken, as a change.
fn planted(head: &Snapshot, tree: &[TreeEntry], plant: &Plant) -> Codebase {
    let old = head.text(Side::New, &plant.path).unwrap_or_default();
    let new = plant.apply(&old);
    let mut builder = Builder::default();
    let others: Vec<&TreeEntry> = tree.iter().filter(|entry| entry.path != plant.path).collect();
    builder.copy(head, &others);
    let [before, after] = [&old, &new].map(|text| builder.add_file(&plant.path, text.as_bytes()));
    let (edits, lines) = (diff::edits(old.as_bytes(), new.as_bytes()), new.lines().count() as u32);
    let file =
        ChangedFile { path: plant.path.clone(), hunks: diff::hunks(&edits, lines), edits, lines, ..Default::default() };
    let snapshot = builder.finish(others.into_iter().chain([&after]), [&before]);
    Codebase::new(snapshot, Change { files: vec![file] }, Default::default())
}
