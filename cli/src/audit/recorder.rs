//! Keeps for a run in this process what Step Functions keeps for a deployed one.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use shadow_domain::{Error, Result, clock::SystemClock, store::Clock};

use super::{Execution, Run, Span, Status, Timeline, timestamp};
use crate::pipeline::{Finished, Pipeline, Step};

pub struct Recorder {
    started: Instant,
    started_at: i64,
    spans: Arc<Mutex<Vec<Span>>>,
}

impl Recorder {
    pub fn start() -> Self {
        Self { started: Instant::now(), started_at: SystemClock.now(), spans: Arc::default() }
    }

    pub fn follow(&self, pipeline: &mut Pipeline) {
        let (origin, spans) = (self.started, self.spans.clone());
        pipeline.end_observer = Box::new(move |step, started| {
            let millis = (started - origin).as_millis() as u64..origin.elapsed().as_millis() as u64;
            spans.lock().unwrap_or_else(PoisonError::into_inner).push(Span { stage: format!("{step:?}"), millis });
        });
    }

    pub async fn finished(&self, pipeline: &Pipeline, finished: &Finished) -> Result<Run> {
        let Finished { reference, dossier, shards, plan_stamp, .. } = finished;
        let mut execution = self.execution(&reference.run.execution, Status::Succeeded);
        execution.request.clone_from(&dossier.request);
        execution.stamps.add(reference.clone(), shards, Some(plan_stamp.clone()));
        Run::read(pipeline.store(), execution).await
    }

    pub fn failed(&self, error: &Error) -> Run {
        let execution = Execution { error: Some(error.message.clone()), ..self.execution("local", Status::Failed) };
        Run { execution, ..Run::default() }
    }

    fn execution(&self, name: &str, status: Status) -> Execution {
        let mut spans = self.spans.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let millis = self.started.elapsed().as_millis() as u64;
        // Reading a checkout is preflight's work, done before the pipeline starts.
        let first = spans.iter().map(|span| span.millis.start).min().unwrap_or(millis);
        spans.insert(0, Span { stage: format!("{:?}", Step::Preflight), millis: 0..first });
        let (started, timeline) = (timestamp(self.started_at), Timeline(spans));
        Execution { name: name.into(), status, started, millis, timeline, ..Execution::default() }
    }
}
