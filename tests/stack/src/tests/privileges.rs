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
            let resources = each(&statement["Resource"]);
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
fn the_six_stages_are_all_the_functions() {
    let resources = template()["Resources"].take();
    let functions = resources.as_object().unwrap().iter().filter(|(_, it)| it["Type"] == "AWS::Serverless::Function");
    let mut names = BTreeSet::new();
    for (name, function) in functions {
        assert_eq!(function["Metadata"]["BuildProperties"]["Binary"], name.to_lowercase());
        names.insert(name.to_lowercase());
    }
    assert_eq!(names, STAGES.map(String::from).into());
}

#[test]
fn a_stage_writes_only_under_its_own_name() {
    for stage in STAGES {
        let keys = if stage == "ingress" { String::new() } else { format!("{stage}#*") };
        let objects = format!("{stage}/*{}", if stage == "preflight" { " snapshots/*" } else { "" });
        assert_eq!((granted(stage, "dynamodb:PutItem"), granted(stage, "s3:PutObject")), (keys, objects));
    }
}

#[test]
fn a_stage_reads_only_what_it_builds_on() {
    for (stage, keys, objects) in [
        ("ingress", "", ""),
        ("preflight", "act#* preflight#*", "ingress/* preflight/* snapshots/*"),
        ("investigator", "investigator#* preflight#*", "investigator/* preflight/* snapshots/*"),
        ("critic", "critic#* investigator#* preflight#*", "critic/* investigator/* preflight/* snapshots/*"),
        ("reporter", "act#* critic#* preflight#* reporter#*", "critic/* preflight/* reporter/*"),
        ("act", "act#* preflight#* reporter#*", "act/* preflight/* reporter/*"),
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
    }
}

#[test]
fn no_role_has_any_other_action_or_a_bare_wildcard() {
    let checked_above = [
        "bedrock:InvokeModel ",
        "dynamodb:GetItem ",
        "dynamodb:PutItem ",
        "s3:GetObject ",
        "s3:PutObject ",
        "secretsmanager:GetSecretValue ",
    ];
    for stage in STAGES {
        let mut grants = grants(&function(stage));
        assert!(!grants.iter().any(|grant| grant.ends_with(" *")), "{stage}: {grants:?}");
        grants.retain(|grant| !checked_above.iter().any(|action| grant.starts_with(action)));
        let expected = if stage == "ingress" { "states:StartExecution Machine" } else { "s3:ListBucket Bucket.Arn" };
        assert_eq!(grants, [expected.into()].into(), "{stage}");
    }
    let tasks = ["Preflight", "Investigator", "Critic", "Reporter", "Act"];
    assert_eq!(grants(&resource("Machine")), tasks.map(|task| format!("lambda:InvokeFunction {task}.Arn")).into());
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
    ] {
        let linked = linked(stage);
        assert!(linked.contains(needed), "{stage} no longer links {needed}: is this test looking for the right name?");
        for name in [github, bedrock, c_parsers] {
            assert!(allowed.contains(&name) || !linked.contains(name), "{stage} links {name}");
        }
    }
}
