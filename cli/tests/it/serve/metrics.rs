//! `/dsh-mimic/metrics`, and the log's word on a cut stream.

use super::*;

const PATHS: [&str; 3] = ["/chat/completions", "/v1/messages", "/responses"];

impl Proxy {
    async fn get(&self, path: &str) -> reqwest::Response {
        let request = self.http.get(format!("{}{path}", self.url));
        request.send().await.unwrap()
    }

    async fn metrics(&self) -> String {
        self.get("/dsh-mimic/metrics").await.text().await.unwrap()
    }
}

#[track_caller]
fn assert_has(metrics: &str, samples: &[&str]) {
    for sample in samples {
        let line = format!("\ndsh_mimic_{sample}\n");
        assert!(metrics.contains(&line), "no {sample} in\n{metrics}");
    }
}

fn first_in(api: Api) -> Value {
    api.request("Rules.", "fix it".into(), api.tools(&[("Bash", "command")]))
}

#[tokio::test]
async fn tokens_are_counted_in_every_format_with_no_journal() {
    let reply = MockReply::text("ok").with_usage(100, 60, 7).times(6);
    let script = [reply, MockReply::error(429, "slow down")];
    let mock = MockProvider::start(script).await.unwrap();
    let proxy = Proxy::start(mock.url(), "").await;
    for (api, path) in ALL.into_iter().zip(PATHS) {
        for is_streamed in [true, false] {
            let mut body = first_in(api);
            body["stream"] = is_streamed.into();
            proxy.post(path, body).await.text().await.unwrap();
        }
    }
    let mut other_model = first_request();
    other_model["model"] = "callers-text".into();
    proxy.post(PATHS[0], other_model).await;
    assert_eq!(proxy.get("/metrics").await.status(), 404);
    assert_eq!(mock.requests()[7].path(), "/metrics");

    let metrics = proxy.metrics().await;
    assert_has(
        &metrics,
        &[
            r#"decisions_total{action="bootstrap",reason="first-request"} 6"#,
            r#"decisions_total{action="pass",reason="not-targeted"} 1"#,
            r#"responses_total{status="200"} 6"#,
            r#"responses_total{status="429"} 1"#,
            r#"replies_total{end="complete"} 6"#,
            "input_tokens_total 600",
            "cache_hit_tokens_total 360",
            "output_tokens_total 42",
            "added_seconds_count 8",
        ],
    );
    assert!(!metrics.contains("callers-text"));
}

#[tokio::test]
async fn a_stream_is_open_until_its_caller_leaves_which_is_no_cut() {
    let stalled = MockReply::text("one two").with_fault(2, Fault::Stall);
    let mock = MockProvider::start([stalled]).await.unwrap();
    let mut proxy = Proxy::start(mock.url(), "").await;
    let response = proxy.post(PATHS[0], streamed()).await;
    assert_has(&proxy.metrics().await, &["open_streams 1"]);
    drop(response);
    until(|| mock.open_replies() == 0).await;
    let samples = ["open_streams 0", r#"replies_total{end="abandoned"} 1"#];
    assert_has(&proxy.metrics().await, &samples);

    proxy.get("/next").await;
    assert!(proxy.next_log().await.ends_with("-> 200"));
    assert!(proxy.next_log().await.starts_with("GET /next"));
}

#[tokio::test]
async fn a_stream_that_was_cut_says_so_in_the_log() {
    let mock = MockProvider::start([]).await.unwrap();
    let mut proxy = Proxy::start(mock.url(), "").await;
    for (api, path) in ALL.into_iter().zip(PATHS) {
        let words = || MockReply::text("one two three");
        for (reply, says) in [
            (words(), None),
            (
                words().with_fault(2, Fault::Reset),
                Some("the upstream's connection broke: "),
            ),
            (
                words().with_fault(2, Fault::Cut),
                Some("the upstream closed before the reply's end"),
            ),
        ] {
            mock.push(reply);
            let request = proxy.http.post(format!("{}{path}", proxy.url));
            let request = request.body(first_in(api).to_string());
            drop(async { request.send().await?.text().await }.await);
            let subject = format!("POST {path} custom/{MODEL} bootstrap (first-request) ->");
            assert_eq!(proxy.next_log().await, format!("{subject} 200"));
            if let Some(says) = says {
                let line = proxy.next_log().await;
                assert!(
                    line.starts_with(&format!("{subject} cut: {says}")),
                    "{line}"
                );
            }
        }
    }
    assert_has(&proxy.metrics().await, &[r#"replies_total{end="cut"} 6"#]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn lost_lines_show_in_the_health_and_the_metrics() {
    let mock = MockProvider::start([MockReply::text("ok")]).await.unwrap();
    let mut proxy = Proxy::start(mock.url(), "--journal /dev/full").await;
    let lost =
        async |proxy: &Proxy| json_of(proxy.get("/healthz").await).await["lost_lines"].take();
    assert_eq!(lost(&proxy).await, json!({"journal": 0, "log": 0}));

    // The log's pipe loses its reader.
    let mut other = proxy.home.spawn("config");
    proxy.log = BufReader::new(other.stderr.take().unwrap()).lines();
    proxy.post(PATHS[0], streamed()).await.text().await.unwrap();
    let both_are_counted = async {
        loop {
            let lost = lost(&proxy).await;
            if lost["journal"] == 2 && lost["log"] != 0 {
                break;
            }
        }
    };
    let patience = std::time::Duration::from_secs(20);
    tokio::time::timeout(patience, both_are_counted)
        .await
        .unwrap();
    let metrics = proxy.metrics().await;
    assert_has(&metrics, &[r#"lost_lines_total{output="journal"} 2"#]);
    assert!(metrics.contains(r#"{output="log"} "#) && !metrics.contains(r#"{output="log"} 0"#));
}

#[tokio::test]
async fn second_tries_are_counted_by_cause_and_logged() {
    let script = [MockReply::reasoning_only("Hm."), MockReply::text("ok")];
    let mock = MockProvider::start(script.map(|it| it.with_usage(100, 0, 7)))
        .await
        .unwrap();
    let folder = Home::new();
    folder.write("settings.toml", "retry_dead = true");
    let flags = format!("--config {}", folder.path().join("settings.toml").display());
    let mut proxy = Proxy::start(mock.url(), &flags).await;
    proxy.post(PATHS[0], streamed()).await.text().await.unwrap();
    assert!(proxy.next_log().await.ends_with("-> 200"));
    assert!(
        proxy
            .next_log()
            .await
            .ends_with("-> second try: reasoning-only")
    );
    let samples = [
        r#"second_tries_total{cause="reasoning-only"} 1"#,
        r#"responses_total{status="200"} 1"#,
        "input_tokens_total 200",
        "added_seconds_count 1",
    ];
    assert_has(&proxy.metrics().await, &samples);
}
