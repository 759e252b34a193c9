//! A run's folder: `run.json`, and a file under `cases/` for each case that was started.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shadow_domain::{Error, ErrorKind, Result};
use tempfile::NamedTempFile;

use super::{corpus::Case, judge::Judged, review::Reviewed};
use crate::output;

/// What is being measured. One folder never mixes two.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub version: String,
    pub model: String,
    /// A digest of the settings that the environment makes.
    pub settings: String,
    /// Each prompt's SHA-256.
    pub prompts: BTreeMap<String, String>,
    /// Whether the changes are reviewed as later pushes.
    #[serde(default)]
    pub as_push: bool,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    setup: Setup,
    cases: Vec<Case>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseResult {
    pub case: Case,
    pub review: Option<Reviewed>,
    pub judged: Option<Judged>,
    /// Why the case is unfinished.
    pub failure: Option<String>,
}

impl CaseResult {
    pub fn finished(&self) -> Option<(&Reviewed, &Judged)> {
        self.review.as_ref().zip(self.judged.as_ref())
    }
}

pub struct Run {
    pub setup: Setup,
    pub results: Vec<CaseResult>,
}

impl Run {
    pub fn load(dir: &Path) -> Result<Self> {
        let Manifest { setup, cases } = read_json(&dir.join("run.json"))?;
        Ok(Self { setup, results: cases.into_iter().map(|case| result_of(dir, case)).collect::<Result<_>>()? })
    }
}

/// A folder that this process alone writes to.
pub struct Folder {
    dir: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn open(dir: &Path, setup: Setup, cases: &[Case]) -> Result<Self> {
        let lock = fs::create_dir_all(dir.join("cases")).and_then(|()| File::create(dir.join("lock")));
        let lock = lock.map_err(|error| fault(dir, error))?;
        lock.try_lock().map_err(|_| fault(dir, "another run is writing to this folder"))?;
        let path = dir.join("run.json");
        if path.exists() && read_json::<Manifest>(&path)?.setup != setup {
            return Err(fault(dir, "it holds a run of another model, prompts, settings or version; use a new folder"));
        }
        write_json(&path, &Manifest { setup, cases: cases.to_vec() })?;
        Ok(Self { dir: dir.into(), _lock: lock })
    }

    pub fn result_of(&self, case: Case) -> Result<CaseResult> {
        result_of(&self.dir, case)
    }

    pub fn save(&self, result: &CaseResult) -> Result<()> {
        write_json(&path_of(&self.dir, &result.case), result)
    }
}

/// As much of the stored result as still holds: new labels need a new judge, and new commits a new review.
fn result_of(dir: &Path, case: Case) -> Result<CaseResult> {
    let path = path_of(dir, &case);
    let stored: Option<CaseResult> = path.exists().then(|| read_json(&path)).transpose()?;
    Ok(
        match stored.filter(|stored| (&stored.case.base_sha, &stored.case.head_sha) == (&case.base_sha, &case.head_sha))
        {
            Some(stored) => {
                CaseResult { judged: stored.judged.filter(|_| stored.case.bugs == case.bugs), case, ..stored }
            }
            None => CaseResult { case, review: None, judged: None, failure: None },
        },
    )
}

fn path_of(dir: &Path, case: &Case) -> PathBuf {
    dir.join("cases").join(format!("{}.json", case.id))
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| fault(path, error))?;
    serde_json::from_str(&shadow_domain::text::decode(&bytes)).map_err(|error| fault(path, error))
}

/// Whole or not at all, whenever the process is stopped.
fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(output::json(value).as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| fault(path, error))
}

fn fault(path: &Path, why: impl Display) -> Error {
    ErrorKind::Input.because(format!("{}: {why}", path.display()))
}
