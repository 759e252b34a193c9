use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use clap::Args;
use shadow_domain::{
    Result,
    github::TreeEntry,
    settings::{Environment, Settings},
    state::ItemState,
};
use shadow_model::Replay;
use shadow_preflight::{
    material::{Material, Objects, Trees},
    scope::{self, Depth},
};
use shadow_snapshot::Builder;

use crate::{
    audit::{Recorder, page},
    html,
    local::blank_dossier,
    output::{self, Format},
    pipeline::{Pipeline, transient_store},
};

const NOTICE: &str =
    "This is a replay: the real stages ran on a sample change with stored model replies, and no model was called.";

const BEFORE: [(&str, &str); 2] =
    [("shop/orders.py", include_str!("../../demo/before/orders.py.txt")), ("shop/api.py", API)];
const AFTER: [(&str, &str); 2] =
    [("shop/orders.py", include_str!("../../demo/after/orders.py.txt")), ("shop/api.py", API)];
const API: &str = include_str!("../../demo/api.py.txt");

/// Replay a review of a small sample change: one finding upheld, one overturned. Needs no model
#[derive(Args)]
pub struct Demo {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the run's timeline and trails as one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

struct Sample;

#[async_trait]
impl Objects for Sample {
    async fn fill(&self, _wanted: &[&TreeEntry], builder: &mut Builder) -> Result<()> {
        tree(BEFORE.iter().chain(&AFTER), builder);
        Ok(())
    }
}

fn tree<'a>(files: impl IntoIterator<Item = &'a (&'a str, &'a str)>, builder: &mut Builder) -> Vec<TreeEntry> {
    files.into_iter().map(|(path, text)| builder.add_file(path, text.as_bytes())).collect()
}

impl Demo {
    pub async fn run(self, environment: Environment) -> Result<u8> {
        let replay = Replay::from_json(include_str!("../../demo/replies.json")).expect("the recording is valid");
        let mut pipeline = Pipeline::new(transient_store(), Some(Arc::new(replay)));
        let recorder = Recorder::start();
        recorder.follow(&mut pipeline);
        // The recording fits the default settings, whatever the user's are.
        let mut dossier = blank_dossier(pipeline.store(), Settings::load(&Environment::default(), None)?, "after")?;
        dossier.subject.base = "before".into();
        dossier.notices.push(NOTICE.into());
        let scratch = &mut Builder::default();
        let trees = Trees { base: tree(&BEFORE, scratch), head: tree(&AFTER, scratch), ..Trees::default() };
        let material = Material::gather(&trees, &Sample, &dossier.settings).await?;
        dossier.intent =
            scope::prepare(pipeline.store(), &mut dossier, material, &ItemState::default(), Depth::Everything).await?;
        let mut finished = pipeline.examine(&dossier).await?;
        // Replayed replies are no calls.
        finished.plan.report.usage = Default::default();
        output::print(&output::render(self.format, &pipeline, &finished, &environment).await?);
        if let Some(path) = &self.report {
            let mut run = recorder.finished(&pipeline, &finished).await?;
            run.report.usage = Default::default();
            run.agents.iter_mut().for_each(|agent| agent.model = "stored replies".into());
            html::save(path, &page::render(&run))?;
        }
        Ok(0)
    }
}
