//! The other tests mean something only if the fake refuses what it should.

use serde_json::{Value, json};
use shadow_fake_model::{Api, FakeModel};

use crate::rig::{Rig, look, submit};

async fn post(fake: &FakeModel, body: String) -> reqwest::Response {
    let url = format!("{}/model/us.anthropic.claude-opus-5-5/converse", fake.url());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    client.post(url).header("authorization", "test").body(body).send().await.unwrap()
}

#[tokio::test]
async fn the_fake_refuses_what_bedrock_refuses() {
    let rig = Rig::new(Api::Bedrock).await;
    rig.turns([look("1"), submit(1)]);
    assert_eq!(rig.run().await.0, Ok(1));
    let good = rig.fake.requests().remove(1).body;
    assert_eq!(post(&rig.fake, good.to_string()).await.status(), 200);

    let point = json!({"cachePoint": {"type": "default"}});
    let [reasoning, redacted, call] = [0, 1, 2].map(|index| &good["messages"][1]["content"][index]);
    let mut failed = good["messages"][2]["content"][0]["toolResult"].clone();
    (failed["status"], failed["content"]) = (json!("error"), json!([]));
    let cases: [(&str, &str, Value, &str); 15] = [
        ("/inferenceConfig", "temperature", json!(0), "sampling"),
        ("/additionalModelRequestFields/thinking", "budget_tokens", json!(2000), "only adaptive"),
        ("/toolConfig", "toolChoice", json!({"any": {}}), "forced"),
        ("/outputConfig", "textFormat", json!({}), "text format"),
        ("/toolConfig/tools/0/toolSpec", "strict", json!(true), "strict"),
        ("", "toolConfig", Value::Null, "tool configuration"),
        ("/messages/0/content/0", "text", json!(" "), "blank"),
        ("/messages/0/content/0", "text", json!("Edited."), "unchanged history"),
        ("/messages/1", "content", json!([call]), "come back whole"),
        ("/messages/1", "content", json!([reasoning, call]), "come back whole"),
        ("/messages/1", "role", json!("user"), "alternate"),
        ("/messages/1", "content", json!([reasoning, redacted, call, point]), "at most 4"),
        ("/messages/2", "content", json!([{"text": "No result."}]), "exactly one result"),
        ("/messages/2/content/0", "toolResult", failed, "error result is empty"),
        (
            "",
            "messages",
            json!([good["messages"][0], {"role": "assistant", "content": [reasoning, redacted, point]},
                   {"role": "user", "content": [{"text": "Go on."}]}]),
            "follows reasoning",
        ),
    ];
    for (parent, key, value, why) in cases {
        let mut body = good.clone();
        body.pointer_mut(parent).unwrap()[key] = value;
        assert_eq!(post(&rig.fake, body.to_string()).await.status(), 400, "{why}");
        let violations = rig.fake.take_violations();
        assert!(violations[0].contains(why), "{violations:?} should say {why}");
    }
}

#[tokio::test]
async fn reordered_keys_miss_the_cache() {
    let rig = Rig::new(Api::Bedrock).await;
    rig.turns([submit(1)]);
    assert_eq!(rig.run().await.0, Ok(1));
    let body = rig.fake.requests()[0].body.to_string();
    let reordered = body.replace(r#""description":"a","type":"string""#, r#""type":"string","description":"a""#);
    post(&rig.fake, reordered).await;
    post(&rig.fake, body).await;
    assert_eq!(rig.fake.billed().iter().map(|tokens| tokens.cache_read > 0).collect::<Vec<_>>(), [false, false, true]);
}

#[tokio::test]
#[should_panic(expected = "refused requests")]
async fn a_violation_fails_the_test() {
    post(&FakeModel::start().await, "{}".into()).await;
}
