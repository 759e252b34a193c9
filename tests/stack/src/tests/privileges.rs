//! What each stage may reach, in IAM and in its dependencies. The emulator enforces only part of the former.

use std::{collections::BTreeSet, process::Command};

use serde_json::Value;

use super::{STAGES, each, function, resource, template, texts};

/// Every grant of a role, as `action target`.
fn grants(properties: &Value) -> BTreeSet<String> {
    assert!(properties["Role"].is_null(), "a role from elsewhere would escape this test");
    let mut grants = BTreeSet::new();
    for policy in each(&properties["Policies"]) {
        let document = policy.as_str().map_or(policy.clone(), |name| resource(name)["PolicyDocument"].take());
        for statement in document["Statement"].as_array().expect("a policy that the template spells out") {
            let keys = texts(&statement["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]);
            // An `!If` in place of the list reads as [condition, then, else].
            let resources = each(&statement["Resource"]);
            let resources = if resources.first().is_some_and(|first| first == "MakesGuardrail") {
                &resources[1..]
            } else {
                resources
            };
            assert!(!resources.is_empty() && (keys.is_empty() || resources == ["Table.Arn"]), "{statement}");
            let targets = if keys.is_empty() { resources.iter().map(target).collect() } else { keys };
            assert!(statement["NotAction"].is_null(), "{statement}");
            for action in texts(&statement["Action"]) {
                grants.extend(targets.iter().map(|target| format!("{action} {target}")));
            }
        }
    }
    grants
}

/// The part of an ARN that tells it from the others.
fn target(resource: &Value) -> &str {
    // An `!If` reads as [condition, then, else].
    let arn = resource.get(1).unwrap_or(resource).as_str().unwrap();
    let prefixes = ["${Bucket.Arn}/", "arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:"];
    prefixes.iter().find_map(|prefix| arn.strip_prefix(prefix)).unwrap_or(arn)
}

fn granted(stage: &str, action: &str) -> String {
    let grants = grants(&function(stage));
    let targets: Vec<&str> = grants.iter().filter_map(|grant| grant.strip_prefix(action)?.strip_prefix(' ')).collect();
    targets.join(" ")
}

#[test]
fn the_six_stages_and_upkeep_are_all_the_functions() {
    let resources = template()["Resources"].take();
    let functions = resources.as_object().unwrap().iter().filter(|(_, it)| it["Type"] == "AWS::Serverless::Function");
    let mut names = BTreeSet::new();
    for (name, function) in functions {
        assert_eq!(function["Metadata"]["BuildProperties"]["Binary"], name.to_lowercase());
        names.insert(name.to_lowercase());
    }
    assert_eq!(names, STAGES.into_iter().chain(["upkeep"]).map(String::from).collect());
}

#[test]
fn a_stage_writes_only_under_its_own_name() {
    for stage in STAGES {
        let keys = if stage == "ingress" {
            String::new()
        } else {
            if stage == "act" { "act#* budget#*".into() } else { format!("budget#* {stage}#*") }
        };
        let objects = format!("{stage}/*{}", if stage == "preflight" { " snapshots/*" } else { "" });
        assert_eq!((granted(stage, "dynamodb:PutItem"), granted(stage, "s3:PutObject")), (keys, objects));
    }
}

#[test]
fn a_stage_reads_only_what_it_builds_on() {
    for (stage, keys, objects) in [
        ("ingress", "", ""),
        (
            "preflight",
            "act#* budget#* operator#* preflight#*",
            "arn:${AWS::Partition}:s3:::${KbS3Bucket}/* ingress/* preflight/* snapshots/*",
        ),
        ("investigator", "budget#* investigator#* operator#* preflight#*", "investigator/* preflight/* snapshots/*"),
        (
            "critic",
            "budget#* critic#* investigator#* operator#* preflight#*",
            "critic/* investigator/* preflight/* snapshots/*",
        ),
        ("reporter", "act#* budget#* critic#* operator#* preflight#* reporter#*", "critic/* preflight/* reporter/*"),
        ("act", "act#* budget#* operator#* preflight#* reporter#*", "act/* preflight/* reporter/*"),
    ] {
        assert_eq!(granted(stage, "dynamodb:GetItem"), keys, "{stage}");
        assert_eq!(granted(stage, "s3:GetObject"), objects, "{stage}");
    }
}

#[test]
fn no_role_has_both_a_secret_and_a_model() {
    for (stage, secrets, models) in [
        ("ingress", "${AWS::StackName}/webhook-??????", false),
        ("preflight", "${AWS::StackName}/github-?????? ${PromptSmPrefix}/*-prompt*", false),
        ("investigator", "", true),
        ("critic", "", true),
        ("reporter", "", true),
        ("act", "${AWS::StackName}/github-?????? ${AWS::StackName}/slack-??????", false),
    ] {
        assert_eq!(granted(stage, "secretsmanager:GetSecretValue"), secrets, "{stage}");
        assert_eq!(!granted(stage, "bedrock:InvokeModel").is_empty(), models, "{stage}");
        assert_eq!(!granted(stage, "bedrock:ApplyGuardrail").is_empty(), models, "{stage}");
    }
}

#[test]
fn no_role_has_any_other_action_or_a_bare_wildcard() {
    let checked_above = [
        "bedrock:ApplyGuardrail ",
        "bedrock:InvokeModel ",
        "dynamodb:GetItem ",
        "dynamodb:PutItem ",
        "s3:GetObject ",
        "s3:PutObject ",
        "secretsmanager:GetSecretValue ",
    ];
    for stage in STAGES {
        let mut grants = grants(&function(stage));
        // CloudWatch has no resource to name.
        assert_eq!(grants.remove("cloudwatch:PutMetricData *"), stage == "act");
        assert!(!grants.iter().any(|grant| grant.ends_with(" *")), "{stage}: {grants:?}");
        grants.retain(|grant| !checked_above.iter().any(|action| grant.starts_with(action)));
        let expected = if stage == "ingress" { "states:StartExecution Machine" } else { "s3:ListBucket Bucket.Arn" };
        assert_eq!(grants, [expected.into()].into(), "{stage}");
    }
    let tasks = ["Preflight", "Investigator", "Critic", "Reporter", "Act"];
    assert_eq!(grants(&resource("Machine")), tasks.map(|task| format!("lambda:InvokeFunction {task}.Arn")).into());
}

#[test]
fn upkeep_can_only_start_runs_pause_and_ask_for_redelivery() {
    let expected = [
        "dynamodb:GetItem act#backlog",
        "dynamodb:GetItem operator#*",
        "dynamodb:PutItem operator#*",
        "secretsmanager:GetSecretValue ${AWS::StackName}/github-??????",
        "states:StartExecution Machine",
    ];
    assert_eq!(grants(&function("upkeep")), expected.map(String::from).into());
}

/// Every crate that is linked into a stage, however far down.
fn linked(stage: &str) -> BTreeSet<String> {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--edges", "normal", "--prefix", "none", "--package", &format!("shadow-{stage}")])
        // With features unified across the workspace, the tree would show every member.
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .current_dir(crate::workspace())
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    String::from_utf8_lossy(&tree.stdout).lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

#[test]
fn no_stage_links_what_it_must_never_have() {
    let (github, bedrock, c_parsers) = ("octocrab", "aws-sdk-bedrockruntime", "tree-sitter");
    for (stage, allowed, needed) in [
        ("ingress", &[][..], "aws-sdk-sfn"),
        ("preflight", &[github], github),
        ("investigator", &[bedrock, c_parsers], c_parsers),
        ("critic", &[bedrock, c_parsers], bedrock),
        ("reporter", &[bedrock, c_parsers], bedrock),
        ("act", &[github], github),
        ("upkeep", &[github], github),
    ] {
        let linked = linked(stage);
        assert!(linked.contains(needed), "{stage} no longer links {needed}: is this test looking for the right name?");
        for name in [github, bedrock, c_parsers, "rusqlite"] {
            assert!(allowed.contains(&name) || !linked.contains(name), "{stage} links {name}");
        }
    }
}
