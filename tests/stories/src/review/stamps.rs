//! Artifacts are stamped, and every stage can run twice.

use std::sync::atomic::{AtomicBool, Ordering};

use shadow::pipeline::Step;
use shadow_domain::{ErrorKind, memory_store::MemoryStore};
use shadow_snapshot::Snapshot;

use super::*;

/// Runs a review in which `tamper` gets at the store just before `step`.
async fn assert_refused(step: Step, tamper: impl Fn(&MemoryStore) + Send + Sync + 'static) {
    let mut world = World::new().await;
    // One shard at a time, so that the first one's artifact exists when its Critic starts.
    world.environment.set("CHUNK_CONCURRENCY", "1");
    let number = world.buggy_pull();
    world.run(json!({"repo": REPO, "number": number, "dry_run": true})).await.unwrap();
    let (mut pipeline, memory, done) = (world.pipeline(), world.memory.clone(), AtomicBool::new(false));
    pipeline.observer = Box::new(move |now| {
        if now == step && !done.swap(true, Ordering::Relaxed) {
            tamper(&memory);
        }
    });

    let result = pipeline.execute(&world.ends(), "victim", &json!({"repo": REPO, "number": number})).await;

    assert_eq!(result.err().map(|error| error.kind), Some(ErrorKind::Integrity), "{step:?}");
    assert!(world.summary(number).contains("did not match its stamp"));
    assert!(world.anchors(number).is_empty() && !world.looks_clean(number));
    assert_eq!(world.conclusion(), "neutral");
}

fn artifact(memory: &MemoryStore, stage: &str, execution: &str) -> String {
    let wanted = |key: &&String| key.starts_with(&format!("{stage}#artifact#")) && key.contains(execution);
    memory.records().keys().find(wanted).expect("the artifact is stored").clone()
}

/// Each stage, and the step that is the first to read its artifact.
const READERS: [(&str, Step); 4] =
    [("preflight", Step::Begin), ("investigator", Step::Critic), ("critic", Step::Reporter), ("reporter", Step::Apply)];

#[tokio::test]
async fn a_changed_artifact_is_refused() {
    for (stage, reader) in READERS {
        assert_refused(reader, move |memory| {
            let key = artifact(memory, stage, "#victim#");
            let mut records = memory.records();
            let record = records.get_mut(&key).unwrap();
            record.body = record.body.replace("cart.py", "card.py");
        })
        .await;
    }
}

#[tokio::test]
async fn a_missing_artifact_is_refused() {
    for (stage, reader) in READERS {
        assert_refused(reader, move |memory| {
            let key = artifact(memory, stage, "#victim#");
            memory.records().remove(&key);
        })
        .await;
    }
}

#[tokio::test]
async fn another_runs_artifact_is_refused() {
    for (stage, reader) in [READERS[0], READERS[3]] {
        assert_refused(reader, move |memory| {
            let (ours, theirs) = (artifact(memory, stage, "#victim#"), artifact(memory, stage, "#manual-0#"));
            let record = memory.records()[&theirs].clone();
            memory.records().insert(ours, record);
        })
        .await;
    }
}

#[tokio::test]
async fn a_swapped_or_missing_snapshot_is_refused() {
    let other = Snapshot::of_files(&[(CART_PATH, CART)], &[]).bytes();
    assert_refused(Step::Investigator, move |memory| {
        memory.blobs().values_mut().for_each(|blob| *blob = other.clone())
    })
    .await;
    assert_refused(Step::Investigator, |memory| memory.blobs().clear()).await;
}

#[tokio::test]
async fn the_cached_archive_is_used_only_while_it_is_intact() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let dry_run = async || world.run(json!({"repo": REPO, "number": number, "dry_run": true})).await.unwrap();
    dry_run().await;
    let downloads = world.github.count("GET", "/tarball/");
    dry_run().await;
    assert_eq!(world.github.count("GET", "/tarball/"), downloads);

    let mut forged = shadow_snapshot::Builder::default();
    let entry = shadow_snapshot::Builder::default().add_file(CART_PATH, CART.as_bytes());
    forged.add(&entry.sha, b"forged = 1\n");
    *world.memory.blobs().iter_mut().find(|(key, _)| key.contains("/archive/")).unwrap().1 =
        forged.finish([&entry], []).bytes();
    dry_run().await;

    assert_eq!(world.github.count("GET", "/tarball/"), 2 * downloads);
    assert!(!world.hunts().contains("forged = 1"));
}

#[tokio::test]
async fn a_redrive_a_redelivery_and_a_rerun_pay_and_post_nothing_more() {
    let world = World::new().await;
    let number = world.buggy_pull();
    let delivery = world.repo.pull_event(number, "opened");
    let (name, input) = world.receive(&delivery).await.unwrap();
    world.execute(&name, &input).await.unwrap();
    let calls = world.model.calls();

    world.execute(&name, &input).await.unwrap();
    assert!(world.receive(&delivery).await.is_none());
    world.run(input).await.unwrap();

    assert_eq!((world.model.calls(), world.repo.reviews(number).len(), world.said(number).len()), (calls, 1, 1));
    assert!(world.repo.all_check_runs().iter().all(|check| check.status == "completed"));
}

#[tokio::test]
async fn two_executions_at_once_post_one_review() {
    let world = World::new().await;
    let number = world.buggy_pull();

    tokio::join!(world.rerun(number), world.rerun(number));

    assert_eq!((world.anchors(number).len(), world.repo.reviews(number).len(), world.said(number).len()), (1, 1, 1));
}
