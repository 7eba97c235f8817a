//! The typed client reads its process's variables, so each case runs in a process of its own.

use dsh_mimic::{
    Conversation,
    client::{Client, Message, Options, Retry},
    provider::Endpoint,
};

use super::peers::*;

#[tokio::test]
#[ignore = "the other tests here run it, with variables"]
async fn asks_once() {
    let Ok(upstream) = std::env::var("TEST_UPSTREAM") else {
        return;
    };
    let ask = async {
        let client = Client::builder(Endpoint::at(&upstream)?)
            .with_retry(Retry::default().with_max_retries(0))
            .build()?;
        let (options, messages) = (Options::new("model"), [Message::user("fix it")]);
        client
            .stream(&options, &messages, &Conversation::new())
            .reply()
            .await?;
        anyhow::Ok(())
    };
    match ask.await {
        Ok(()) => println!("answered"),
        Err(error) => println!("{error:#}"),
    }
}

async fn assert_says(upstream: &str, proxy: &str, expected: &str) {
    let output = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["upstream::client::asks_once", "--ignored", "--nocapture"])
        .env_clear()
        .env("SSL_CERT_FILE", "none.pem")
        .envs([("TEST_UPSTREAM", upstream), ("all_proxy", proxy)])
        .output();
    let said = String::from_utf8(output.await.unwrap().stdout).unwrap();
    let expected = &expected.replace("all_proxy", super::ALL_PROXY);
    assert!(
        said.contains(expected) && !said.contains("s3cret"),
        "{said}"
    );
}

#[tokio::test]
async fn an_http_endpoint_needs_no_certificates() {
    assert_says(&Peer::start(answers).await.url(), "", "answered").await;
}

#[tokio::test]
async fn the_proxy_in_a_variable_is_used_or_named() {
    let upstream = "http://upstream.test";
    let proxy = Peer::start(|socket| async { answers(socket.socks5().await?).await }).await;
    assert_says(
        upstream,
        &format!("socks5://me:s3cret@{}", proxy.address),
        "answered",
    )
    .await;
    assert_eq!(proxy.count("socks5 me s3cret upstream.test:80"), 1);

    let (_held, closed) = closed_port();
    let named = format!("http://{closed} in all_proxy");
    assert_says(upstream, &format!("me:s3cret@{closed}"), &named).await;
    assert_says(upstream, "ftp://me:s3cret@127.0.0.1", "all_proxy").await;
}
