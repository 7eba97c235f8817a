//! Injected context, and plan mode.

use dsh_mimic::{Action, Stage, Withheld};

use super::*;

const BLOCK: &str = "<system-reminder>\nSkills: a, b\n</system-reminder>";
const PLAN: &str = "<system-reminder>Plan mode is\nACTIVE. Make no edit.</system-reminder>";

fn part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn request(api: Api, prompt: &str, task: Value) -> Value {
    api.request(prompt, task, api.tools(&[("bash", "command")]))
}

/// A gateway gets no repairs, which would change a later instruction's role.
fn sent_to_gateway(
    api: Api,
    layer: &MimicLayer,
    request: &Value,
    handle: Option<&Conversation>,
) -> Value {
    let url = api.url().replace("api.deepseek.com", "gateway");
    exchange(layer, post(&url, request, handle), ok("")).json()
}

#[test]
fn whole_blocks_beside_the_task_are_withheld_from_request_1_only() {
    let image = json!({"type": "image", "source": {}});
    let quoting = format!("why is\n{BLOCK}\nin my log?");
    let speaking = format!("<system-reminder> tags leak. Example:\n{BLOCK}\nAdd a test.");
    let inline = "<system-reminder>x</system-reminder> is in my log, as is <system-reminder>y</system-reminder>";
    for (task, sent) in [
        (
            json!([part(BLOCK), part("fix it"), part(&format!("{BLOCK}\n"))]),
            json!("fix it"),
        ),
        (
            json!(format!("{BLOCK}{BLOCK}\r\n\r\n  fix it \n{BLOCK}\n")),
            json!("  fix it "),
        ),
        (json!([part(BLOCK), image]), json!([image])),
        (
            json!([image, part(&format!("{BLOCK}\nsee"))]),
            json!([image, part("see")]),
        ),
        (json!([part(BLOCK)]), json!(BLOCK)),
        (json!(quoting), json!(quoting)),
        (json!(inline), json!(inline)),
        (json!(speaking), json!(speaking)),
        (
            json!("<system-reminder>\nfix it"),
            json!("<system-reminder>\nfix it"),
        ),
    ] {
        for api in ALL {
            let (layer, mut request) = (mimic_layer(), request(api, "Rules.", task.clone()));
            let sent = match (api, sent.as_str()) {
                (Api::Messages, Some(text)) if task.is_array() => json!([part(text)]),
                _ => sent.clone(),
            };
            assert_eq!(
                api.split(&api.send(&layer, &request, None, "").json()).1[0]["content"],
                api.content(sent)
            );
            api.add_call(&mut request, "bash", json!({}));
            assert_eq!(
                api.split(&api.send(&layer, &request, None, "").json()).1[0]["content"],
                api.content(task.clone())
            );
        }
    }
}

#[test]
fn markers_and_phrases_are_settings() {
    let policy = mimic_policy()
        .with_context_markers([("<env>", "</env>")])
        .with_plan_phrases(["Read Only"]);
    let layer = MimicLayer::new(policy);
    let first = |task: &str| {
        send(
            &layer,
            request(Api::Chat, "Plan mode is active", task.into()),
            None,
        )
    };
    let exchange = first(&format!("<env>cwd</env>\n{BLOCK}"));
    assert_eq!(exchange.json()["messages"][1]["content"], BLOCK);
    assert!(
        exchange
            .decision()
            .withheld()
            .contains(&Withheld::Context("<env>cwd</env>".into()))
    );
    assert_eq!(
        first("<env>READ ONLY</env>\nfix it").decision().reason(),
        Reason::PlanMode
    );
}

#[test]
fn plan_mode_in_what_would_be_withheld_keeps_a_conversation_untouched() {
    for api in ALL {
        let mut in_system_role = request(api, "Rules.", "fix it".into());
        api.items(&mut in_system_role)
            .push(json!({"role": "system", "content": PLAN}));
        for mut request in [
            request(api, PLAN, "fix it".into()),
            request(api, "Rules.", json!([part(PLAN), part("fix it")])),
            in_system_role,
        ] {
            let conversation = Conversation::new();
            for stage in [Stage::Fresh, Stage::Native] {
                for handle in [Some(&conversation), None] {
                    assert_eq!(
                        sent_to_gateway(api, &mimic_layer(), &request, handle),
                        request
                    );
                }
                assert_eq!(conversation.stage(), stage);
                api.add_call(&mut request, "bash", json!({}));
            }
        }
    }
}

#[test]
fn plan_mode_that_the_model_sees_anyway_changes_no_side() {
    for (api, preset) in ALL
        .into_iter()
        .flat_map(|api| [(api, Preset::Mimic), (api, Preset::Minimal)])
    {
        let layer = MimicLayer::new(Policy::new(preset));
        let mut request = request(api, "Rules.", "why does it say plan mode is active?".into());
        assert_eq!(
            api.send(&layer, &request, None, "").decision().action(),
            Action::Bootstrap
        );
        api.add_call(&mut request, "bash", json!({}));
        let later = [
            json!({"role": "user", "content": PLAN}),
            json!({"role": "system", "content": PLAN}),
            json!({"role": "system", "content": "You may edit now."}),
        ];
        api.items(&mut request).extend(later.clone());
        let (prompt, messages) = api.split(&sent_to_gateway(api, &layer, &request, None));
        assert!(prompt == PERSONA && messages.ends_with(&later));
    }
}

#[test]
fn a_prompt_that_enters_plan_mode_after_promotion_is_not_hidden() {
    let request = request(Api::Chat, PLAN, "fix it".into());
    let exchange = send(&mimic_layer(), &request, Some(&conversation_in("execute")));
    assert_eq!(
        (exchange.decision().reason(), exchange.json()),
        (Reason::PlanMode, request)
    );
}

#[test]
fn a_message_of_reminders_alone_is_withheld_before_or_after_the_task() {
    for api in ALL {
        let mut request = request(api, "Rules.", BLOCK.into());
        let user = |text| json!({"role": "user", "content": text});
        api.items(&mut request)
            .extend([user("fix it"), user(BLOCK)]);
        let sent = api.send(&mimic_layer(), &request, None, "").json();
        assert_eq!(api.split(&sent).1, [user("fix it")]);
    }
}

#[test]
fn what_the_user_attached_stays_with_the_task() {
    let call =
        "<system-reminder>\nCalled the Read tool with the following input: {}\n</system-reminder>";
    let result =
        "<system-reminder>\nResult of calling the Read tool:\nlimit = 3\n</system-reminder>";
    let task = json!([
        part(call),
        part(result),
        part(BLOCK),
        part("explain @a.toml")
    ]);
    let api = Api::Messages;
    let sent = api.send(&mimic_layer(), &request(api, "Rules.", task), None, "");
    assert_eq!(
        api.split(&sent.json()).1[0]["content"],
        json!([call, result, "explain @a.toml"].map(part))
    );
}

#[test]
fn common_tags_are_withheld_by_default_and_pasted_xml_stays() {
    let date = "<current_datetime>2026-01-01</current_datetime>";
    let details = "<environment-details at=\"1\">\n/p\n</environment-details>";
    let pasted = "fix it\n<environment>\nprod\n</environment>";
    for api in ALL {
        let sent = |policy, task: &str| {
            let sent = api.send(
                &MimicLayer::new(policy),
                &request(api, "Rules.", task.into()),
                None,
                "",
            );
            api.split(&sent.json()).1[0]["content"].clone()
        };
        let task = format!("{date}\n\nfix it\n\n{details}");
        assert_eq!(sent(mimic_policy(), &task), "fix it");
        assert_eq!(sent(mimic_policy(), pasted), pasted);
        let replaced = mimic_policy().with_context_markers([("<a>", "</a>")]);
        assert_eq!(sent(replaced, &task), task);
    }
}
