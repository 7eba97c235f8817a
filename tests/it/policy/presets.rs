//! The five presets over a tool loop.

use super::*;

#[test]
fn each_preset_sends_its_row_of_the_table_and_keeps_its_prefix() {
    for (preset, first_prompt, first_tools, later_prompt, replay, later_tools) in [
        (
            Preset::Mimic,
            PERSONA,
            &MINIMAL[..],
            PERSONA,
            None,
            &OWN[..],
        ),
        (
            Preset::Anchor,
            PERSONA,
            &MINIMAL,
            PERSONA,
            Some(RULES),
            &OWN,
        ),
        (Preset::AnchorRestore, PERSONA, &MINIMAL, RULES, None, &OWN),
        (Preset::Minimal, PERSONA, &MINIMAL, PERSONA, None, &MINIMAL),
        (Preset::Native, RULES, &OWN, RULES, None, &OWN),
    ] {
        for api in ALL {
            let layer = MimicLayer::new(Policy::new(preset));
            let requests = three_requests(api, &layer);
            assert_eq!(
                requests,
                three_requests_of(api, &layer, None),
                "{preset} {api:?}"
            );
            let [(written, first), later @ ..] = &requests;
            assert_eq!(
                api.split(first),
                (first_prompt.into(), api.split(written).1),
                "{preset} {api:?}"
            );
            assert_eq!(api.tool_names(first), first_tools);
            for (written, sent) in later {
                let replay = replay.map(|text| json!({"role": "user", "content": text}));
                let messages = replay.into_iter().chain(api.split(written).1).collect();
                assert_eq!(
                    api.split(sent),
                    (later_prompt.into(), messages),
                    "{preset} {api:?}"
                );
                assert_eq!(api.tool_names(sent), later_tools);
            }

            let [(_, mut second), (_, mut third)] = later.clone();
            api.items(&mut third).truncate(api.items(&mut second).len());
            assert_eq!(third, second, "{preset} {api:?}");
        }
    }
}

#[test]
fn a_replay_leaves_out_the_billing_line_that_deepseek_drops() {
    let layer = MimicLayer::new(Policy::new(Preset::Anchor));
    for api in ALL {
        for (rest, replay) in [
            ("\n\nBe brief.", "Be brief."),
            ("You are mine.", "You are mine."),
            ("", "fix it"),
            ("\n", "fix it"),
        ] {
            let prompt = format!("x-anthropic-billing-header: cch=1;{rest}");
            let mut request =
                api.request(&prompt, "fix it".into(), api.tools(&[("bash", "command")]));
            api.add_call(&mut request, "bash", json!({}));
            let (_, items) = api.split(&api.send(&layer, &request, None, "").json());
            assert_eq!(items[0]["content"], replay);
        }
    }
}

#[cfg(feature = "reqwest")]
#[tokio::test]
async fn the_strict_mock_accepts_every_preset_in_every_format() {
    use dsh_mimic_mock::{MockProvider, MockReply};

    let mock = MockProvider::builder()
        .with_responder(|_| MockReply::tool_call("bash", r#"{"command":"ls"}"#));
    let (mock, http) = (mock.start().await.unwrap(), reqwest::Client::new());
    for preset in [
        Preset::Mimic,
        Preset::Anchor,
        Preset::AnchorRestore,
        Preset::Minimal,
    ] {
        for (api, path) in ALL
            .into_iter()
            .zip(["chat/completions", "v1/messages", "responses"])
        {
            let adapter = dsh_mimic::adapters::Adapter::new(
                MimicLayer::new(Policy::new(preset)),
                http.clone(),
            );
            let conversation = Conversation::new();
            let mut body = api.request(RULES, "fix it".into(), api.tools(&[("Bash", "command")]));
            for _ in 0..3 {
                let request = http
                    .post(format!("{}/{path}", mock.url()))
                    .body(body.to_string())
                    .build()
                    .unwrap();
                let response = adapter
                    .execute(request, &conversation)
                    .await
                    .unwrap()
                    .error_for_status()
                    .unwrap();
                let [_, name, arguments] = &parse_reply(&response.bytes().await.unwrap()).calls[0];
                assert_eq!(
                    (name.as_str(), arguments.as_str()),
                    ("Bash", r#"{"command":"ls"}"#)
                );
                assert_eq!(
                    conversation.stage() == Stage::Execute,
                    preset != Preset::Minimal
                );
                api.add_call(&mut body, name, arguments.parse().unwrap());
            }
        }
    }
}
