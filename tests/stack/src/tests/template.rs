//! What the template keeps, for how long, and what it hands to the functions.

use std::collections::BTreeMap;

use aws_lambda_events::apigw::ApiGatewayProxyRequest;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use shadow_domain::{
    Request,
    settings::{Environment, Settings},
    stages::{ActInput, CriticInput, InvestigatorInput, PreflightInput, ReporterInput},
};

use super::{STAGES, each, function, read, resource, template};

#[test]
fn the_bucket_is_private_and_encrypted() {
    let bucket = resource("Bucket");
    for block in ["BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"] {
        assert_eq!(bucket["PublicAccessBlockConfiguration"][block], true, "{block}");
    }
    let encryption = &bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"][0];
    assert_eq!(encryption["ServerSideEncryptionByDefault"]["SSEAlgorithm"], "AES256");
}

#[test]
fn objects_records_and_logs_expire() {
    let (template, bucket) = (template(), resource("Bucket"));
    let days = |parameter: &Value| template["Parameters"][parameter.as_str().unwrap()]["Default"].as_u64().unwrap();

    let rules = each(&bucket["LifecycleConfiguration"]["Rules"]).iter().filter(|rule| rule["Status"] == "Enabled");
    let kept: BTreeMap<String, u64> =
        rules.map(|rule| (rule["Prefix"].as_str().unwrap().into(), days(&rule["ExpirationInDays"]))).collect();
    let artifacts = STAGES.map(|stage| (format!("{stage}/"), 30));
    assert_eq!(kept, artifacts.into_iter().chain([("snapshots/".into(), 7)]).collect());

    assert_eq!(resource("Table")["TimeToLiveSpecification"], json!({"AttributeName": "expires", "Enabled": true}));
    assert_eq!(template["Globals"]["Function"]["LoggingConfig"]["LogGroup"], "Logs");
    assert_eq!(days(&resource("Logs")["RetentionInDays"]), 30);
}

#[test]
fn functions_fit_a_new_account() {
    for stage in STAGES {
        let function = function(stage);
        assert!(function["MemorySize"].as_u64().unwrap() <= 3008, "{stage}");
        assert!(function["ReservedConcurrentExecutions"].is_null(), "{stage}");
    }
}

/// Each variable that a parameter feeds, with that parameter's default.
fn variables() -> BTreeMap<String, String> {
    let template = template();
    let variables = template["Globals"]["Function"]["Environment"]["Variables"].as_object().unwrap();
    let with_default = |(name, source): (&String, &Value)| {
        let default = template["Parameters"][source.as_str()?].get("Default")?;
        Some((name.clone(), default.as_str().map_or_else(|| default.to_string(), String::from)))
    };
    variables.iter().filter_map(with_default).collect()
}

#[test]
fn a_default_deployment_hides_no_repository_setting() {
    let set: Vec<_> = variables().into_iter().filter(|(_, default)| !default.is_empty()).collect();
    assert_eq!(set, [("SHADOW_ARTIFACT_DAYS".into(), "30".into()), ("SHADOW_UPKEEP".into(), "on".into())]);
    assert_eq!(template()["Parameters"]["AllowedRepos"].get("Default"), None);
}

#[test]
fn every_setting_parameter_reaches_the_loader() {
    let load = |environment: &Environment| Settings::load(environment, None).ok().map(|loaded| loaded.settings);
    let defaults = load(&Environment::default());
    assert!(defaults.is_some());
    assert_eq!(load(&variables().into_iter().filter(|(name, _)| name != "SHADOW_UPKEEP").collect()), defaults);

    let read_elsewhere = ["BOT_GITHUB_ACTOR", "PROMPT_SM_PREFIX", "SHADOW_REPOSITORIES"];
    for name in variables().into_keys().filter(|name| !read_elsewhere.contains(&name.as_str())) {
        let values = ["on", "off", "7", "high", "bot: {name: other}"];
        let mut loaded = values.iter().filter_map(|value| load(&[(name.as_str(), *value)].into_iter().collect()));
        assert!(loaded.any(|settings| Some(settings) != defaults), "nothing reads {name}");
    }
}

fn round_trip<T: Serialize + DeserializeOwned>(sample: &Value) -> T {
    let input: T = serde_json::from_value(sample.clone()).unwrap();
    assert_eq!(&serde_json::to_value(&input).unwrap(), sample);
    input
}

#[test]
fn every_sample_event_loads_into_its_input_type() {
    let mut unsampled = [&STAGES[..], &["manual", "upkeep"]].concat();
    for entry in std::fs::read_dir(crate::workspace().join("events")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let sample: Value = serde_json::from_str(&read(&format!("events/{name}"))).unwrap();
        let reader = name.split(['-', '.']).next().unwrap();
        match reader {
            "ingress" => assert!(serde_json::from_value::<ApiGatewayProxyRequest>(sample).unwrap().body.is_some()),
            "preflight" => drop(Request::parse(&round_trip::<PreflightInput>(&sample).request).unwrap()),
            "investigator" => drop(round_trip::<InvestigatorInput>(&sample)),
            "critic" => drop(round_trip::<CriticInput>(&sample)),
            "reporter" => drop(round_trip::<ReporterInput>(&sample)),
            "act" => drop(round_trip::<ActInput>(&sample)),
            "upkeep" => drop(serde_json::from_value::<shadow_upkeep::UpkeepInput>(sample).unwrap()),
            "manual" => drop(Request::parse(&sample).unwrap()),
            _ => panic!("no function takes events/{name}"),
        }
        unsampled.retain(|stage| *stage != reader);
    }
    assert!(unsampled.is_empty(), "no sample for {unsampled:?}");
}

#[test]
fn the_guardrail_covers_attacks_and_keys_and_each_edit_is_published() {
    let guardrail = resource("Guardrail");
    let attack = json!([{"Type": "PROMPT_ATTACK", "InputStrength": "LOW", "OutputStrength": "NONE"}]);
    assert_eq!(guardrail["ContentPolicyConfig"]["FiltersConfig"], attack);
    let topics = each(&guardrail["TopicPolicyConfig"]["TopicsConfig"]);
    assert_eq!(
        topics.iter().map(|topic| &topic["Name"]).collect::<Vec<_>>(),
        ["Prompt extraction", "Instruction override"]
    );
    assert!(topics.iter().all(|topic| topic["Definition"].as_str().unwrap().len() <= 200));

    let digest = shadow_domain::digest::short(&[guardrail.to_string()]);
    assert_eq!(resource("PublishedGuardrail")["Description"], format!("Policy {digest}"), "put this in the template");
}

#[test]
fn the_budget_sees_marketplace_models_and_only_a_spent_one_pauses() {
    let budget = resource("Budget");
    assert!(budget["Budget"]["FilterExpression"].to_string().contains("AWS Marketplace"));
    let hears = |notice: &Value| {
        let subscribers = each(&notice["Subscribers"]).iter().map(|subscriber| subscriber["Address"].clone());
        json!([notice["Notification"]["Threshold"], subscribers.collect::<Value>()])
    };
    let expected = json!([[80, ["BudgetEmailAddress"]], [100, ["BudgetEmailAddress", "BudgetSpent"]]]);
    assert_eq!(each(&budget["NotificationsWithSubscribers"]).iter().map(hears).collect::<Value>(), expected);
    assert_eq!(function("upkeep")["Events"]["BudgetSpent"]["Properties"]["Topic"], "BudgetSpent");
}

#[test]
fn the_dashboard_is_json_and_shows_every_metric() {
    let body: Value = serde_json::from_str(resource("Dashboard")["DashboardBody"].as_str().unwrap()).unwrap();
    let metrics = "CostPerPR CriticOverturnRate InputTokens OutputTokens Invocations Escalations PostFailures SlackDeliveryFailures";
    for metric in metrics.split(' ') {
        assert!(body.to_string().contains(metric), "{metric}");
    }
}
