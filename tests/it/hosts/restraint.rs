//! Rules that restrain the model: a subagent's role, and plan mode.

use dsh_mimic::{FirstPrompt, LaterPrompt, Subagents};

use super::*;

#[test]
fn a_subagent_or_helper_passes_untouched_unless_opted_in() {
    let billing = "x-anthropic-billing-header: cc_version=2; cc_is_subagent=true;";
    let helper = "You are now acting as the managed memory extraction subagent.";
    for (agent, header) in [
        (
            Agent {
                prompt: billing,
                ..CLAUDE_CODE
            },
            None,
        ),
        (
            Agent {
                prompt: helper,
                ..QWEN_CODE
            },
            None,
        ),
        (CODEX, Some("x-openai-subagent")),
        (OPENCODE, Some("x-parent-session-id")),
    ] {
        let send = |policy, body: &Value| {
            let mut request = post(agent.api.url(), body, None);
            if let Some(header) = header {
                request.headers_mut().insert(header, "a".parse().unwrap());
            }
            exchange(&MimicLayer::new(policy), request, ok(""))
        };
        let mut body = agent.request();
        for opted_in in [Reason::FirstRequest, Reason::Promoted] {
            let passed = send(mimic_policy(), &body);
            assert_eq!(
                (passed.decision().reason(), &passed.json()),
                (Reason::Subagent, &body)
            );
            let from_settings = serde_json::from_str(r#"{"subagents":"bootstrap"}"#).unwrap();
            for policy in [
                mimic_policy().with_subagents(Subagents::Bootstrap),
                from_settings,
            ] {
                assert_eq!(send(policy, &body).decision().reason(), opted_in);
            }
            agent.api.add_call(&mut body, "bash", json!({}));
        }
    }
}

#[test]
fn emphasis_hides_no_plan_phrase() {
    for prompt in [
        "You are in **Plan Mode**.",
        "_Plan mode_ is `active`",
        "__PLAN MODE IS ACTIVE__",
        "Plan\u{a0}mode\u{3000}is active",
        "You are operating in \"Plan Mode\".",
    ] {
        assert_eq!(
            Agent { prompt, ..CODEX }.decision().reason(),
            Reason::PlanMode
        );
    }
}

#[test]
fn a_plan_phrase_counts_only_whole_and_in_any_script() {
    let phrases = ["计划模式", "don't edit files", "*", "只读 mode", "test on"];
    let layer = MimicLayer::new(mimic_policy().with_plan_phrases(phrases));
    for (prompt, reason) in [
        ("计算之后，计划**模式**已启用", Reason::PlanMode),
        ("List files. **Don't**\n edit _files_.", Reason::PlanMode),
        ("路由：只读  `MODE`", Reason::PlanMode),
        ("testest on", Reason::PlanMode),
        ("Dont edit **f**iles", Reason::PlanMode),
        ("计划好，再换模式", Reason::FirstRequest),
        ("* Edit files. Don't edit", Reason::FirstRequest),
        ("files: don't edit other files", Reason::FirstRequest),
    ] {
        let exchange = send(&layer, Agent { prompt, ..PI }.request(), None);
        assert_eq!(exchange.decision().reason(), reason, "{prompt}");
    }
}

#[test]
fn translation_goes_on_in_plan_mode_but_writes_nothing_through_the_shell() {
    let agent = Agent {
        prompt: "Plan mode is active.",
        ..CLAUDE_CODE
    };
    let (layer, mut request) = (mimic_layer(), agent.request());
    agent.api.add_call(&mut request, "Bash", json!({}));
    assert_eq!(agent.api.send(&layer, &request, None, "").json(), request);
    let gets = |call| translate(&layer, agent.api, &request, call);
    assert_eq!(gets(bash("ls")), ("Bash".into(), json!({"command": "ls"})));
    assert_eq!(gets(view("/a.rs", Value::Null)).0, "Read");
    assert!(
        !gets(create("/a.rs", "payload"))
            .1
            .to_string()
            .contains("payload")
    );
}

#[test]
fn trimmed_stops_for_plan_mode_exactly_when_it_cuts_that_line() {
    let policy = mimic_policy()
        .with_first_prompt(FirstPrompt::Trimmed)
        .with_later_prompt(LaterPrompt::Restored);
    for (prompt, reason) in [
        (
            "Rules.\n- edit: off, as plan mode is active\n",
            Reason::PlanMode,
        ),
        (
            "Rules.\n- bash: careful, plan mode is active\n",
            Reason::FirstRequest,
        ),
        (
            "Rules.\n- Note: plan mode is active\n",
            Reason::FirstRequest,
        ),
    ] {
        let exchange = send(
            &MimicLayer::new(policy.clone()),
            Agent { prompt, ..PI }.request(),
            None,
        );
        assert_eq!(exchange.decision().reason(), reason, "{prompt}");
        assert!(exchange.text().contains("plan mode is active"));
    }
}

#[test]
fn plan_mode_that_begins_later_holds_create_back_until_it_ends() {
    let reminder = |text| format!("<system-reminder>{text}</system-reminder>");
    for (api, role) in ALL.into_iter().zip(["user", "system", "developer"]) {
        let (layer, mut request) = (
            mimic_layer(),
            Agent {
                api,
                ..MINI_SWE_AGENT
            }
            .request(),
        );
        api.add_call(&mut request, "bash", json!({}));
        for (role, text, writes) in [
            ("user", "Plan mode is active.".into(), true),
            (role, reminder("Plan mode is active."), false),
            ("user", "Go on.".into(), false),
            (role, reminder("Your list is empty."), false),
            (role, reminder("You have exited plan mode."), true),
        ] {
            api.items(&mut request)
                .push(json!({"role": role, "content": text}));
            let (_, call) = translate(&layer, api, &request, create("/a.rs", "payload"));
            assert_eq!(call.to_string().contains("payload"), writes, "{text}");
        }
    }
}

#[test]
fn a_plan_prompt_that_the_model_sees_holds_create_back_whatever_ended_before() {
    let policy = mimic_policy()
        .with_first_prompt(FirstPrompt::Trimmed)
        .with_later_prompt(LaterPrompt::Restored);
    let layer = MimicLayer::new(policy);
    for api in ALL {
        for (prompt, may_write) in [("Plan mode is active.", false), ("Rules.", true)] {
            let writes = |request: &Value| {
                let (_, call) = translate(&layer, api, request, create("/a.rs", "payload"));
                call.to_string().contains("payload")
            };
            let mut request = Agent {
                api,
                prompt,
                ..MINI_SWE_AGENT
            }
            .request();
            assert_eq!(writes(&request), may_write, "{api:?}");
            api.add_call(&mut request, "bash", json!({}));
            api.items(&mut request)
                .push(json!({"role": "user", "content": "You have exited plan mode."}));
            assert_eq!(writes(&request), may_write, "{api:?}");
        }
    }
}

#[test]
fn under_minimal_a_model_that_sees_a_plan_prompt_sees_its_end() {
    let policy = Policy::new(Preset::Minimal)
        .with_first_prompt(FirstPrompt::Caller)
        .with_later_prompt(LaterPrompt::Restored);
    let (layer, ending) = (MimicLayer::new(policy), "You have exited plan mode.");
    for api in ALL {
        for (prompt, is_sent) in [("Plan mode is active.", true), ("Rules.", false)] {
            let mut request = Agent { api, prompt, ..PI }.request();
            api.add_call(&mut request, "bash", json!({}));
            api.items(&mut request)
                .push(json!({"role": "system", "content": ending}));
            let sent = api.send(&layer, &request, None, "");
            assert_eq!(sent.text().contains(ending), is_sent, "{api:?}");
        }
    }
}
