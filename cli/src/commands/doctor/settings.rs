//! Settings and prompts, through the loaders that the stages use.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use shadow_domain::{
    ErrorKind, Repo, Result,
    github::Connector,
    prompts::{Prompt, Prompts},
    settings::{Environment, FILE_NAMES, Loaded, Settings, SettingsFile},
    store::Secrets,
};
use shadow_github::GitHub;

use super::Chart;
use crate::local::{Checkout, Git};

const TOPIC: &str = "settings";
const PROMPT_PREFIX: &str = "PROMPT_SM_PREFIX";

pub fn of_stack(chart: &mut Chart, environment: &Environment) -> Option<Settings> {
    let mend = "Correct the stack's parameter, and deploy again.";
    // Asking for any repository's variables checks the names of them all.
    let loaded = environment.for_repo(&Repo::local()).and_then(|_| Settings::load(environment, None));
    judge(chart, "the stack's parameters", loaded, mend)
}

/// One environment for each prompt prefix in use: the stack's, and those of the entries of `AllowedRepos`.
pub fn prompt_sets(environment: &Environment) -> Vec<Environment> {
    let served = environment.allowed_repos().into_iter().filter_map(|entry| entry.replace('*', "-").parse().ok());
    let all = served.filter_map(|repo| environment.for_repo(&repo).ok()).chain([environment.clone()]);
    let by_prefix: BTreeMap<_, _> = all.map(|one| (one.get(PROMPT_PREFIX).map(String::from), one)).collect();
    by_prefix.into_values().collect()
}

pub fn on_disk(chart: &mut Chart, environment: &Environment, dir: &Path) -> Option<Settings> {
    let git = Git::new(dir);
    if git.text(&["rev-parse", "--is-bare-repository"]).is_ok_and(|bare| bare == "true") {
        let loaded = Checkout::open(dir, Some("HEAD"), Some("HEAD")).and_then(|bare| bare.settings(environment));
        return judge(chart, &format!("the default branch of {}", dir.display()), loaded, MEND_FILE);
    }
    let root = git.text(&["rev-parse", "--show-toplevel"]).map_or(dir.into(), PathBuf::from);
    let file = chart.need(TOPIC, read(dir, &root), "Give --repo a checkout that you can read.")?;
    if FILE_NAMES.iter().all(|name| root.join(name).exists()) {
        chart.warn(TOPIC, format!("{} is ignored beside {}", FILE_NAMES[1], FILE_NAMES[0]), "Keep one of the two.");
    }
    of_file(chart, environment, &root.display().to_string(), file)
}

/// Each repository that the stack names, on its default branch.
pub async fn on_github(chart: &mut Chart, environment: &Environment, github: &GitHub) -> Vec<Settings> {
    let mut all = Vec::new();
    for entry in environment.allowed_repos() {
        let Ok(repo) = entry.parse::<Repo>() else {
            chart.skip(TOPIC, format!("{entry}: check a repository's file with --repo DIR"));
            continue;
        };
        let fetch = async {
            let reader = github.reader(&repo).await?;
            let branch = reader.repository().await?.default_branch;
            Ok((environment.for_repo(&repo)?, SettingsFile::fetch(&*reader, &branch).await?))
        };
        let mend = format!("Let the App or the token read {repo}, or take it out of AllowedRepos.");
        if let Some((environment, file)) = chart.need(TOPIC, fetch.await, mend) {
            all.extend(of_file(chart, &environment, &entry, file));
        }
    }
    all
}

const MEND_FILE: &str = "Correct that, then check it with `shadow doctor --offline`. `shadow schema` lists every key.";

fn read(dir: &Path, root: &Path) -> Result<Option<SettingsFile>> {
    let unreadable = |path: &Path, error| ErrorKind::Input.because(format!("{}: {error}", path.display()));
    dir.read_dir().map_err(|error| unreadable(dir, error))?;
    for name in FILE_NAMES {
        match std::fs::read(root.join(name)) {
            Ok(bytes) => return Ok(Some(SettingsFile::new(name, &bytes))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(unreadable(&root.join(name), error)),
        }
    }
    Ok(None)
}

fn of_file(chart: &mut Chart, environment: &Environment, place: &str, file: Option<SettingsFile>) -> Option<Settings> {
    let source = file.as_ref().map_or("no .shadow.yml, so the defaults", |file| file.name);
    judge(chart, &format!("{place} ({source})"), Settings::load(environment, file.as_ref()), MEND_FILE)
}

fn judge(chart: &mut Chart, place: &str, loaded: Result<Loaded>, mend: &str) -> Option<Settings> {
    let loaded = loaded.map_err(|error| error.kind.because(format!("{place}: {error}")));
    let Loaded { settings, notices } = chart.need(TOPIC, loaded, mend)?;
    if notices.is_empty() {
        chart.ok(TOPIC, place);
    }
    notices.iter().for_each(|notice| chart.warn(TOPIC, format!("{place}: {notice}"), mend));
    Some(settings)
}

pub async fn prompts(chart: &mut Chart, environment: &Environment, secrets: Option<&dyn Secrets>) {
    let prefix = environment.get(PROMPT_PREFIX);
    if let (Some(prefix), None) = (prefix, secrets) {
        chart.skip("prompt", format!("the secrets under {prefix}/ are not read offline"));
    }
    // One at a time, so that each missing secret is named; together, since one may stand in for another.
    let mut prompts = Prompts::default();
    for prompt in Prompt::ALL {
        let name = prompt.name;
        let mend = format!(
            "Run `aws secretsmanager create-secret --name {}/{name}-prompt --secret-string file://prompts/{name}.md`, \
             or deploy with an empty PromptSmPrefix.",
            prefix.unwrap_or_default()
        );
        let Some(loaded) = chart.need("prompt", Prompts::load(environment, secrets, &[prompt]).await, &mend) else {
            continue;
        };
        prompts.extend(loaded);
        let (source, hash) = prompts.provenance(prompt);
        if prefix.is_some() && secrets.is_some() && source.starts_with("file:") {
            chart.warn("prompt", format!("{name} has no secret, so the bundled one is used"), mend);
        } else {
            chart.ok("prompt", format!("{name} from {source}, SHA-256 {}", &hash[..12]));
        }
    }
}
