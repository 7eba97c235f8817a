//! Going on after an interruption or a provider's failure.

use super::*;
use crate::{signal, support::until};

#[tokio::test]
async fn after_a_signal_or_a_crash_no_finished_trial_is_repeated() {
    for name in ["INT", "KILL"] {
        let lab = Lab::new().await;
        lab.task("a", "true", "true");
        lab.task(
            "b",
            "touch $LAB/waiting; until [ -e $LAB/go ] || [ ! -d $LAB ]; do sleep 0.1; done",
            "true",
        );
        let mut child = lab.home.spawn(&lab.line("--yes"));
        until(|| lab.home.path().join("waiting").exists()).await;
        lab.eval("")
            .await
            .assert_fails_saying(&["another eval is running"]);
        signal(&child, name);
        assert_eq!(
            child.wait().await.unwrap().code(),
            (name == "INT").then_some(130)
        );

        lab.home.write("go", "");
        let ran = lab.eval("").await;
        assert!(
            ran.stderr.contains("2 are finished, and 2 are left"),
            "{ran:?}"
        );
        assert_eq!(lab.arms_heard(), "mnnnm");
        assert_eq!(lab.result("b/native/1-1"), Value::Null);
        assert_eq!(lab.result("b/native/1-2")["outcome"], "pass");

        // With nothing left it asks nothing, and gives the report.
        let again = lab.home.run(&lab.line(""), "").await;
        assert_eq!(
            (again.code, again.stdout, lab.arms_heard().len()),
            (Some(0), ran.stdout, 5)
        );
    }
}

#[tokio::test]
async fn a_providers_failure_is_counted_apart_and_tried_again() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let ran = lab.eval(&format!("--upstream http://{closed}")).await;
    ran.assert_fails_saying(&["provider failure (no connection)", "counted apart: 2"]);

    lab.mock.push(MockReply::error(503, "busy"));
    lab.eval("").await;
    assert_eq!(lab.result("t/mimic/1-2")["detail"], "status 503");
    assert_eq!(lab.eval("").await.code, Some(0));
    assert_eq!(lab.arms_heard(), "mnm");
    assert_eq!(lab.result("t/mimic/1-3")["outcome"], "pass");
}

#[tokio::test]
async fn a_folder_of_other_tasks_arms_or_arguments_is_refused() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    lab.eval("").await;
    let says =
        async |line: String, what: &str| lab.home.run(&line, "").await.assert_fails_saying(&[what]);
    says(lab.line("--preset anchor,native"), "other arms").await;
    says(lab.line("--preset native,mimic"), "other arms").await;
    says(
        format!("DSH_MIMIC_OUTPUT_CAP=9 {}", lab.line("")),
        "other arms",
    )
    .await;
    says(lab.line("") + " --more", "another agent").await;
    says(
        lab.line("").replace("--out out", "--out tasks"),
        "holds no results",
    )
    .await;
    lab.task("u", "true", "true");
    says(lab.line(""), "other tasks (`u` is new)").await;
    std::fs::remove_dir_all(lab.home.path().join("tasks/t")).unwrap();
    says(lab.line(""), "other tasks (`t` is gone)").await;
    assert_eq!(lab.mock.requests().len(), 2);
}

#[tokio::test]
async fn an_outage_stops_the_run_and_untried_trials_then_go_first() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    for reply in [
        MockReply::text("Done.").times(2),
        MockReply::error(402, "no balance").times(6),
    ] {
        lab.mock.push(reply);
    }
    let line = lab
        .line("--yes --trials 5")
        .replace("--out out", "--out tasks/out");
    lab.home
        .run(&line, "")
        .await
        .assert_fails_saying(&["6 trials in a row (status 402)"]);
    let ran = lab.home.run(&line, "").await;
    assert!(
        ran.code == Some(0) && ran.stderr.contains("[3/10] t mimic #5: pass"),
        "{ran:?}"
    );
}

#[tokio::test]
async fn under_nohup_a_hangup_ends_neither_the_run_nor_its_agents() {
    let lab = Lab::new().await;
    let instruction = "touch $LAB/waiting; until [ -e $LAB/go ] || [ ! -d $LAB ]; do sleep 0.1; done; kill -HUP $$; touch done";
    lab.task("t", instruction, "test -f done");
    let mut child = lab.home.spawn_ignoring("HUP", &lab.line("--yes"));
    until(|| lab.home.path().join("waiting").exists()).await;
    signal(&child, "HUP");
    lab.home.write("go", "");
    assert_eq!(child.wait().await.unwrap().code(), Some(0));
    assert_eq!(lab.result("t/mimic/1-1")["outcome"], "pass");
}

#[tokio::test]
async fn a_folder_goes_on_with_the_model_that_it_recorded_and_env_is_part_of_the_agent() {
    let lab = Lab::new().await;
    lab.task("a", "echo $CHOSEN > model", "grep -x deepseek-v4-pro model");
    let eval = async |more: &str| {
        let flags = "--yes --provider openrouter --env OPENAI_BASE_URL={url} --env CHOSEN={model}";
        let line = lab.line(&format!("{flags} {more}"));
        lab.home
            .run(&format!("OPENROUTER_API_KEY=k {line}"), "")
            .await
    };
    eval("--model deepseek-v4-pro").await;
    let ran = eval("--trials 2").await;
    assert_eq!(lab.result("a/mimic/2-1")["outcome"], "pass", "{ran:?}");
    let ran = eval("--trials 2 --env MORE=1").await;
    ran.assert_fails_saying(&["other arguments"]);
}

#[tokio::test]
async fn a_difference_that_only_retries_make_is_not_announced() {
    let lab = Lab::new().await;
    // Each arm's second attempt at seven tasks goes wrong. Under mimic it ends in a 503.
    for task in 0..8 {
        let instruction = format!(
            r#"case $reply in *mimic*) arm=mimic;; *) arm=native;; esac
            echo >> $LAB/{task}-$arm
            if [ {task} = 7 ] || [ $(wc -l < $LAB/{task}-$arm) != 2 ]; then touch done
            elif [ $arm = mimic ]; then LAB=$LAB/doomed ask; fi"#
        );
        lab.task(&task.to_string(), &instruction, "test -f done");
    }
    let mut doomed = first_request();
    doomed["user"] = "doomed".into();
    lab.home.write("doomed/request.json", doomed.to_string());
    let busy = MockReply::error(503, "busy").when(|request| request.json()["user"] == "doomed");
    lab.mock.push(busy.repeatedly());
    let named = MockReply::text("mimic").when(|request| request.tool_names().len() == 2);
    lab.mock.push(named.repeatedly());

    lab.eval("--trials 2").await;
    let text = lab.eval("--trials 2").await.stdout;
    assert!(
        text.starts_with("Can't tell") && text.contains("could explain"),
        "{text}"
    );
    let report = lab.report().await;
    assert_eq!(report["comparisons"][0]["difference"]["value"], 0.4375);
    assert_eq!(report["arms"][0]["discarded"][0]["causes"]["status 503"], 7);
    assert_eq!(report["arms"][1]["discarded"], serde_json::json!([]));
    assert!(text.contains("mimic had 7 attempts discarded and tried again: provider failure"));
}
