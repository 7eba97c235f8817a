//! Comparisons, with a shell script for an agent.

mod budget;
mod harbor;
mod hosts;
mod isolation;
mod providers;
mod records;
mod refusals;
mod resuming;
mod stored;
mod tasks;
mod trials;

use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::Value;

use super::{Home, Ran};
use crate::support::first_request;

/// Sends one first request, and then runs its instruction as a script, in which `ask` sends another.
const AGENT: &str = r#"#!/bin/bash
ask() {
  rest=${OPENAI_BASE_URL#http://}; address=${rest%%/*}
  exec 3<>"/dev/tcp/${address%:*}/${address#*:}"
  body=$(<"$LAB/request.json")
  printf 'POST /%s/chat/completions HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nConnection: close\r\nContent-Length: %s\r\n\r\n%s' \
    "${rest#*/}" "$address" "$OPENAI_API_KEY" "${#body}" "$body" >&3
  reply=$(cat <&3); exec 3<&-
}
ask
eval "${1-$(cat)}"
"#;

struct Lab {
    home: Home,
    mock: MockProvider,
}

impl Lab {
    /// Each reply costs 66 cents at the price in `flat.toml`, which has no peak hours.
    async fn new() -> Self {
        Self::answering(MockReply::text("Done.").with_usage(1_000_000, 0, 0)).await
    }

    async fn answering(reply: MockReply) -> Self {
        let mock = MockProvider::builder().with_responder(move |_| reply.clone());
        let home = Home::new();
        home.write("agent.sh", AGENT);
        home.write(
            "flat.toml",
            "prices.deepseek-v4-pro = { cache_hit = 0.022, cache_miss = 0.66, output = 1.98 }",
        );
        home.write("request.json", first_request().to_string());
        Self {
            home,
            mock: mock.start().await.unwrap(),
        }
    }

    fn task(&self, name: &str, instruction: &str, test: &str) {
        self.home
            .write(&format!("tasks/{name}/instruction.md"), instruction);
        self.home
            .write(&format!("tasks/{name}/environment/app/start.txt"), "start");
        self.home
            .write(&format!("tasks/{name}/tests/test.sh"), test);
    }

    /// Flags that are not given are those of two arms with one trial each. Most tasks here pass
    /// untouched, so the faulty are kept.
    fn line(&self, flags: &str) -> String {
        let upstream = self.mock.url();
        let defaults = [
            ("--preset", "mimic,native"),
            ("--trials", "1"),
            ("--config", "flat.toml"),
            ("--upstream", upstream),
        ];
        let defaults = defaults.iter().filter(|(flag, _)| !flags.contains(flag));
        let defaults: String = defaults
            .map(|(flag, value)| format!("{flag} {value} "))
            .collect();
        let lab = self.home.path().display();
        format!(
            "PATH=/usr/bin:/bin LAB={lab} eval tasks --out out --keep-faulty {defaults}{flags} -- bash {lab}/agent.sh {{instruction}}"
        )
    }

    async fn eval(&self, flags: &str) -> Ran {
        self.home
            .run(&self.line(&format!("--yes {flags}")), "")
            .await
    }

    async fn report(&self) -> Value {
        self.home.run("report out --json", "").await.json()
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.home.path().join(file)).unwrap_or_default()
    }

    /// Null for an attempt that has not finished.
    fn result(&self, attempt: &str) -> Value {
        self.read(&format!("out/trials/{attempt}/result.json"))
            .parse()
            .unwrap_or_default()
    }

    /// `m` for each request in Minimal's shape, and `n` for each other.
    fn arms_heard(&self) -> String {
        let requests = self.mock.requests();
        requests
            .iter()
            .map(|it| if it.tool_names().len() == 2 { 'm' } else { 'n' })
            .collect()
    }
}
