use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

use shadow_fake_github::Fault;

use super::*;

#[tokio::test]
async fn a_read_is_tried_again_a_few_times() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    rig.fake.fail(Fault::status(502));
    rig.fake.fail(Fault::hang_up());
    assert_eq!(client.pull(1).await.unwrap().head, rig.head);
    rig.fake.fail(Fault::status(503).always());
    assert_eq!(kind(client.issue(1).await), ErrorKind::Transient);
    assert_eq!((rig.fake.count("GET", "/issues/1"), rig.clock.sleeps()), (4, vec![1, 2, 1, 2, 4]));
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_not_sent_again() {
    for fault in [Fault::status(502), Fault::hang_up()] {
        let rig = Rig::new().await;
        rig.fake.fail(fault.on("POST", "/reviews").after_write());
        assert_eq!(kind(rig.client().await.review(1, &rig.head, "Once", &[]).await), ErrorKind::Transient);
        assert_eq!((rig.fake.count("POST", "/reviews"), rig.repo.reviews(1).len(), rig.fake.writes()), (1, 1, 1));
    }
}

#[tokio::test]
async fn a_rate_limited_write_waits_as_long_as_it_is_told() {
    let spent = Fault::status(403).header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", START + 42);
    for (fault, wait) in [
        (Fault::status(429).retry_after(7), 7),
        (spent.clone().retry_after(9), 9),
        (spent, 42),
        (Fault::status(429), 60),
        (Fault::status(403).message("You have exceeded a secondary rate limit."), 60),
    ] {
        let rig = Rig::new().await;
        rig.fake.fail(fault.on("POST", "/comments"));
        rig.client().await.comment(1, "Hello").await.unwrap();
        assert_eq!((rig.clock.sleeps(), rig.repo.comments(1).len()), (vec![wait], 1));
    }
}

#[tokio::test]
async fn waiting_is_bounded_in_attempts_and_in_time() {
    for (retry_after, sleeps) in [(1, vec![1, 1, 1]), (50, vec![50, 50]), (3600, vec![])] {
        let rig = Rig::new().await;
        rig.fake.fail(Fault::status(403).retry_after(retry_after).on("GET", "/permission").always());
        assert_eq!(kind(rig.client().await.can_write("bob").await), ErrorKind::Transient);
        assert_eq!(rig.clock.sleeps(), sleeps);
    }
}

#[tokio::test]
async fn each_refusal_has_its_kind_and_is_not_retried() {
    let rig = Rig::new().await;
    let client = rig.token_client(rig.fake.token()).await;
    use ErrorKind::*;
    for (status, expected) in [(401, Operator), (403, Forbidden), (404, NotFound), (410, NotFound), (422, Rejected)] {
        rig.fake.fail(Fault::status(status).header("x-ratelimit-remaining", 9).header("x-ratelimit-reset", START + 9));
        assert_eq!(kind(client.issue(1).await), expected);
    }
    assert_eq!(rig.fake.requests().len(), 5);
}

#[tokio::test]
async fn a_failed_download_is_no_archive() {
    let rig = Rig::new().await;
    rig.fake.fail(Fault::status(404).on("GET", "/codeload"));
    assert_eq!(kind(rig.client().await.archive(&rig.head).await), ErrorKind::NotFound);
}

#[tokio::test]
async fn graphql_errors_are_errors() {
    let rig = Rig::new().await;
    let client = rig.client().await;
    client.comment(1, "Hello").await.unwrap();
    let node_id = client.comments(1).await.unwrap().remove(0).node_id;
    assert_eq!(kind(client.minimize("unknown").await), ErrorKind::NotFound);
    rig.fake.revoke("pull_requests");
    assert_eq!(kind(client.minimize(&node_id).await), ErrorKind::Forbidden);
    assert_eq!(kind(client.resolved_threads(1).await), ErrorKind::Forbidden);
}

#[tokio::test]
async fn an_endless_archive_on_another_host_gets_no_token_and_is_cut_off() {
    let rig = Rig::new().await;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let link = format!("http://{}/archive", listener.local_addr().unwrap());
    let host = std::thread::spawn(move || {
        let mut socket = listener.accept().unwrap().0;
        let lines = BufReader::new(&socket).lines().map(Result::unwrap);
        let head: String = lines.take_while(|line| !line.is_empty()).collect();
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let megabyte = vec![0; 1_000_000];
        while socket.write_all(&megabyte).is_ok() {}
        head.to_lowercase()
    });
    rig.fake.fail(Fault::status(302).header("location", link).on("GET", "/tarball"));
    let error = rig.client().await.archive(&rig.head).await.err().unwrap();
    assert!(error.kind == ErrorKind::Input && error.message.contains("over 500 MB"), "{error:?}");
    let head = tokio::task::spawn_blocking(|| host.join().unwrap()).await.unwrap();
    assert!(head.starts_with("get /archive") && !head.contains("authorization"));
}
