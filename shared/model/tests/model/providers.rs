use std::{env, sync::Arc, time::Duration};

use aws_config::timeout::TimeoutConfig;
use shadow_domain::agent::FailureKind;
use shadow_fake_model::{Api, Reply};
use shadow_model::{Anthropic, Bedrock, OpenAi, Provider};
use tokio::{net::TcpListener, process::Command};

use crate::rig::{KEY, Rig, aws, submit};

#[tokio::test]
async fn a_base_url_works_with_or_without_its_version_and_slash() {
    let mut rig = Rig::new(Api::OpenAi).await;
    rig.turns([submit(1)]);
    for tail in ["", "/", "/v1", "/v1/"] {
        let url = format!("{}{tail}", rig.fake.url());
        rig.provider = Arc::new(Anthropic::new(Some(&url), KEY));
        assert_eq!(rig.run().await.0, Ok(1), "{url}");
        rig.provider = Arc::new(OpenAi::new(Some(&url), None));
        assert_eq!(rig.run().await.0, Ok(1), "{url}");
    }
    assert!(rig.fake.requests().iter().all(|asked| !asked.headers.contains_key("authorization")));
}

#[tokio::test]
async fn the_key_is_sent_and_never_shown() {
    for (api, header) in [(Api::Anthropic, "x-api-key"), (Api::OpenAi, "authorization")] {
        let rig = Rig::new(api).await;
        rig.turns([Reply::http_error_saying(401, &format!("Incorrect API key: {KEY}"))]);
        assert_eq!(rig.failure().await.detail, "check SHADOW_API_KEY (HTTP 401: Incorrect API key: [API key])");
        assert!(rig.fake.requests()[0].headers[header].to_str().unwrap().ends_with(KEY));
    }
}

#[tokio::test]
async fn a_bad_set_up_is_rejected_with_what_to_set() {
    let mut rig = Rig::new(Api::Bedrock).await;
    let url = rig.fake.url().to_owned();
    let cases: [(Arc<dyn Provider>, _); 5] = [
        (Arc::new(Bedrock::new(&aws(&url, false, true))), "AWS_REGION"),
        (Arc::new(Bedrock::new(&aws(&url, true, false))), "AWS_PROFILE"),
        (Arc::new(OpenAi::new(Some("localhost:11434"), None)), "SHADOW_BASE_URL"),
        (Arc::new(OpenAi::new(Some(&format!("{url}/wrong")), None)), "SHADOW_BASE_URL"),
        (Arc::new(Anthropic::new(Some(&url), "two\nlines")), "SHADOW_API_KEY"),
    ];
    for (provider, variable) in cases {
        rig.provider = provider;
        let failure = rig.failure().await;
        assert!(failure.kind == FailureKind::Rejected && failure.detail.contains(variable), "{failure}");
    }
}

#[tokio::test]
async fn a_server_that_hangs_up_is_unavailable() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let providers: [Arc<dyn Provider>; 2] =
        [Arc::new(Bedrock::new(&aws(&url, true, true))), Arc::new(OpenAi::new(Some(&url), None))];
    let runs = providers.map(|provider| async {
        let rig = Rig { provider, ..Rig::new(Api::Bedrock).await };
        assert_eq!(rig.failure().await.kind, FailureKind::Unavailable);
        assert_eq!(rig.ledger.settled.lock().unwrap().len(), 4);
    });
    futures::future::join_all(runs).await;
}

#[tokio::test]
async fn a_slow_answer_outlasts_the_time_limits_of_a_shared_aws_configuration() {
    let mut rig = Rig::new(Api::Bedrock).await;
    let short = Duration::from_millis(50);
    let limits = TimeoutConfig::builder().operation_timeout(short).operation_attempt_timeout(short).read_timeout(short);
    let config = aws(rig.fake.url(), true, true).into_builder().timeout_config(limits.build()).build();
    rig.provider = Arc::new(Bedrock::new(&config));
    rig.turns([submit(1).after(Duration::from_millis(300))]);
    assert_eq!((rig.run().await.0, rig.fake.calls()), (Ok(1), 1));
}

/// Starts itself again as a child, which is the only safe way to have another environment.
#[tokio::test]
async fn bedrock_reads_the_usual_variables() {
    let mut rig = Rig::new(Api::Bedrock).await;
    if env::var_os("SHADOW_TEST_CHILD").is_some() {
        rig.provider = Arc::new(Bedrock::new(&aws_config::load_from_env().await));
        return println!("outcome: {:?}", rig.run().await.0);
    }
    rig.turns([submit(1)]);
    let variables = [("AWS_REGION", "eu-west-1"), ("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "test")];
    for (set, outcome) in [(0, "set AWS_REGION"), (1, "set AWS_PROFILE"), (3, "Ok(1)")] {
        let child = Command::new(env::current_exe().unwrap())
            .args(["bedrock_reads_the_usual_variables", "--nocapture"])
            .env_clear()
            .envs([("SHADOW_TEST_CHILD", "1"), ("AWS_EC2_METADATA_DISABLED", "true")])
            .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", rig.fake.url())
            .envs(variables[..set].iter().copied())
            .output();
        let printed = String::from_utf8(child.await.unwrap().stdout).unwrap();
        assert!(printed.contains(outcome), "{printed}");
    }
    assert_eq!(rig.fake.calls(), 1);
}
