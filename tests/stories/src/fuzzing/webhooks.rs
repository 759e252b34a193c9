//! Signed payloads with a field missing or of the wrong kind.

use proptest::test_runner::{TestRunner, contextualize_config};
use serde_json::{Value, json};
use shadow_domain::Request;

use super::*;
use crate::rig::*;

const FIELDS: &[&str] = &[
    "/action",
    "/sender",
    "/sender/login",
    "/repository/full_name",
    "/pull_request",
    "/pull_request/number",
    "/pull_request/title",
    "/pull_request/body",
    "/pull_request/head/sha",
    "/issue/number",
    "/issue/body",
    "/comment/id",
    "/comment/body",
    "/comment/user",
    "/merge_group/head_ref",
    "/merge_group/head_sha",
];

#[test]
fn a_payload_is_refused_ignored_or_starts_an_execution_whose_input_is_sound() {
    let runtime = runtime();
    let world = runtime.block_on(World::new());
    let (repo, pull) = (&world.repo, world.buggy_pull());
    let deliveries = vec![
        repo.pull_event(pull, "opened"),
        repo.issue_event(repo.open_issue("visitor", "Title", "Body"), "opened"),
        repo.comment_event(repo.comment(pull, MAINTAINER, "/shadow review")),
        repo.comment_event(repo.line_comment(pull, MAINTAINER, CART_PATH, 8, "/shadow why?")),
        repo.merge_group_event(pull),
    ];
    let odd = json!([null, 0, -1, 1.5, u64::MAX, "", "refs/heads/", "acme/../x", "é\u{0}", [], {}, true]);
    let changes = vec((select(FIELDS), select(odd.as_array().unwrap().clone())), 1..4);

    let property = |(delivery, changes): (shadow_fake_github::Delivery, Vec<(&str, Value)>)| {
        let delivery = delivery.edit(|payload| {
            for (field, value) in changes {
                payload.pointer_mut(field).into_iter().for_each(|old| *old = value.clone());
            }
        });
        let headers = delivery.headers(WEBHOOK_SECRET);
        let answer = runtime.block_on(world.ingress().receive(&headers, delivery.body.as_ref()));
        prop_assert!(matches!(answer.status, 200 | 202 | 400), "{answer:?}");
        for (name, input) in world.executions.take_all() {
            prop_assert!(name.len() <= 80 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
            prop_assert!(Request::parse(&input).is_ok_and(|request| request.repo.matches(REPO)), "{input}");
        }
        Ok(())
    };
    TestRunner::new(contextualize_config(seeded(128))).run(&(select(deliveries), changes), property).unwrap();
}
