use super::{peers::*, *};

const LOGIN: &str = "me:s3cret%40!";
const BASIC: &str = "Basic bWU6czNjcmV0QCE=";
const PROBE: &str = "probe --yes --trials 1 --upstream";

/// Sends one request by `serve` and two by `probe`, and checks that the proxy got all three.
async fn send_through(proxy: &Peer, variables: &str, upstream: &str) {
    let (status, text) = Serve::start(variables, upstream).await.ask().await;
    assert_eq!(status, 200, "{text}");
    let ran = home()
        .run(&format!("{variables} {PROBE} {upstream}"), "")
        .await;
    assert_eq!(proxy.count("POST"), 3, "{ran:?}");
}

#[tokio::test]
async fn an_http_upstream_is_asked_for_by_its_whole_url() {
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"] {
        let proxy = Peer::start(answers).await;
        let variables = format!(
            "SSL_CERT_FILE=none.pem {name}=http://{LOGIN}@{}",
            proxy.address
        );
        send_through(&proxy, &variables, "http://upstream.test/v1").await;
        for head in proxy.heard().iter().filter(|it| *it != "connected") {
            assert!(head.starts_with("POST http://upstream.test/v1/chat/completions "));
            assert!(
                head.contains(BASIC) && head.contains("host: upstream.test\r"),
                "{head}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_https_upstream_is_tunnelled_and_never_sees_the_login() {
    for (name, scheme) in [("HTTPS_PROXY", "http"), ("https_proxy", "https")] {
        let proxy = Peer::start(move |mut socket| async move {
            if scheme == "https" {
                socket = socket.tls().await?;
            }
            answers(socket.tunnel().await?.tls().await?).await
        })
        .await;
        let variables = format!(
            "SSL_CERT_FILE=ours.pem {name}={scheme}://{LOGIN}@{}",
            proxy.address
        );
        send_through(&proxy, &variables, "https://upstream.test").await;
        for head in proxy.heard() {
            assert_eq!(
                head.contains(BASIC),
                head.starts_with("CONNECT upstream.test:443 ")
            );
        }
        assert_eq!(proxy.count("POST /chat/completions "), 3);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_socks5_proxy_gets_the_login_and_the_name() {
    for scheme in ["socks5", "socks5h"] {
        let script = |socket: Socket| async { answers(socket.socks5().await?.tls().await?).await };
        let proxy = Peer::start(script).await;
        let variables = format!(
            "SSL_CERT_FILE=ours.pem ALL_PROXY={scheme}://{LOGIN}@{}",
            proxy.address
        );
        send_through(&proxy, &variables, "https://upstream.test").await;
        let logins = proxy.count("socks5 me s3cret@! upstream.test:443");
        assert_eq!(logins, proxy.count("socks5"));
    }
}

#[tokio::test]
async fn a_socks4_proxy_gets_the_name() {
    let proxy = Peer::start(|socket| async { answers(socket.socks4a().await?).await }).await;
    let variables = format!("ALL_PROXY=socks4a://{}", proxy.address);
    send_through(&proxy, &variables, "http://upstream.test").await;
    assert_eq!(proxy.count("socks4a upstream.test"), proxy.count("socks4a"));
}

#[tokio::test]
async fn a_proxy_that_is_down_or_refuses_is_named_without_its_password() {
    let (_held, closed) = closed_port();
    let refuses = Peer::start(|mut socket| async move {
        socket.request().await?;
        socket
            .write("HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n")
            .await
    })
    .await;
    for (scheme, address, cause) in [
        ("http", &closed, "refused"),
        ("socks5h", &closed, "failed to create underlying connection"),
        ("http", &refuses.address, "authorization required"),
    ] {
        for upstream in ["http://upstream.test", "https://upstream.test"] {
            let variables =
                format!("SSL_CERT_FILE=ours.pem all_proxy={scheme}://{LOGIN}@{address}");
            let named = format!("{scheme}://{address} in {ALL_PROXY}");
            let (status, text) = Serve::start(&variables, upstream).await.ask().await;
            assert!(
                status == 502 && text.contains(&named) && text.contains(cause),
                "{text}"
            );
            let ran = home()
                .run(&format!("{variables} {PROBE} {upstream}"), "")
                .await;
            let said = ran.stdout + &ran.stderr;
            assert!(said.contains(&named) || said.contains("407"), "{said}");
            assert!(!(text + &said).contains("s3cret"));
        }
    }
}

/// No request is sent here, so the name is never looked up.
#[tokio::test]
async fn a_setting_that_cannot_be_used_stops_serve_unless_the_host_is_exempt() {
    let (variable, upstream) = (
        "HTTP_PROXY=ftp://me:s3cret@127.0.0.1",
        "http://upstream.test",
    );
    let (home, line) = (home(), serve_line(variable, upstream));
    let ran = timeout(PATIENCE, home.run(&line, "")).await.unwrap();
    ran.assert_fails_saying(&["HTTP_PROXY", "socks5"]);
    assert!(!ran.stderr.contains("s3cret"));
    for name in ["NO_PROXY", "no_proxy"] {
        Serve::start(&format!("{variable} {name}=a.test,upstream.test"), upstream).await;
    }
}

#[tokio::test]
async fn a_loopback_upstream_is_never_proxied() {
    let (upstream, proxy) = (Peer::start(answers).await, Peer::start(answers).await);
    let variables = format!("HTTP_PROXY={0} ALL_PROXY={0}", proxy.url());
    send_through(&upstream, &variables, &upstream.url()).await;
    assert_eq!(proxy.count("connected"), 0);
}

#[cfg(unix)]
#[tokio::test]
async fn run_goes_through_the_proxy() {
    let (home, proxy) = (home(), Peer::start(answers).await);
    home.write("agent", "echo $OPENAI_BASE_URL; read -r _");
    let mut child = home.spawn(&format!(
        "PATH=/usr/bin:/bin HTTP_PROXY={} run --preset mimic --upstream http://upstream.test -- sh agent",
        proxy.url()
    ));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let url = lines.next_line().await.unwrap().unwrap();
    assert_eq!(post(&url, "{}").await.status(), 200);
    assert_eq!(proxy.count("POST http://upstream.test/"), 1);
    child.wait().await.unwrap();
}
