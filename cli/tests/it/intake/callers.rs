use super::*;

async fn assert_let_in(rig: &Rig, headers: &[&str]) {
    for header in headers {
        let head = format!("GET /healthz HTTP/1.1\r\n{header}");
        let reply = rig.call(&head, b"").await.message().await;
        assert_eq!(reply.status(), "200", "{header}");
    }
}

async fn assert_kept_out(rig: &Rig, setting: &str, headers: &[&str]) {
    for header in headers {
        for line in ["POST /chat/completions", "GET /healthz"] {
            let head = format!("{line} HTTP/1.1\r\n{header}");
            let refusal = rig.refusal(rig.call(&head, b"{}").await).await;
            refusal.assert_is("403", setting);
        }
    }
}

#[tokio::test]
async fn a_web_page_must_be_on_loopback_or_allowed() {
    let rig = Rig::start("--allow-origins https://Chat.test/,app://notes").await;
    let own = [
        "Origin: http://localhost:3000",
        "Origin: https://app.localhost",
        "Origin: http://127.0.0.2",
        "Origin: http://[::1]:80",
        "Origin: https://chat.test",
        "Origin: app://notes",
        "Origin: http://localhost\r\nSec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: none",
    ];
    assert_let_in(&rig, &own).await;
    let foreign = [
        "Origin: https://site.test",
        "Origin: null",
        "Origin: http://localhost.site.test",
        "Origin: http://127.0.0.1.site.test",
        "Origin: http://chat.test",
        "Origin: https://chat.test:444",
        "Origin: http://caf\u{e9}",
        "Sec-Fetch-Site: cross-site",
    ];
    assert_kept_out(&rig, "allow_origins", &foreign).await;
    assert_let_in(&Rig::start("--allow-origins *").await, &foreign).await;
}

#[tokio::test]
async fn a_loopback_listener_answers_only_to_its_own_names() {
    let rig = Rig::start("--allow-hosts proxy.test").await;
    let own = [
        "Host: LocalHost.:1",
        "Host: 127.0.0.1",
        "Host: [::1]:8787",
        "Host: [::ffff:127.0.0.1]",
        "Host: Proxy.test:8787",
    ];
    assert_let_in(&rig, &own).await;
    let foreign = [
        "Host: site.test:8787",
        "Host: notlocalhost",
        "Host: 192.0.2.1",
        "Host: localhost\r\nHost: site.test",
    ];
    assert_kept_out(&rig, "allow_hosts", &foreign).await;
    assert_let_in(&Rig::start("--allow-hosts *").await, &foreign).await;
}

#[tokio::test]
async fn an_entry_that_could_never_match_is_refused() {
    for (flag, says) in [
        ("--allow-origins chat.test", "allow_origins"),
        ("--allow-origins https://chat.test/page", "allow_origins"),
        ("--allow-origins https://*.chat.test", "allow_origins"),
        ("--allow-hosts http://proxy.test", "allow_hosts"),
        ("--allow-hosts proxy.test:80", "allow_hosts"),
    ] {
        let line =
            format!("serve --listen 127.0.0.1:0 --preset mimic --upstream http://127.0.0.1 {flag}");
        let ran = in_the_end(Home::new().run(&line, "")).await;
        ran.assert_fails_saying(&[says]);
    }
}
