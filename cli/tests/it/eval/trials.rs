//! What one trial is given, and how it is judged.

use super::*;

#[tokio::test]
async fn arms_take_turns_in_fresh_copies_and_the_tests_status_decides() {
    let lab = Lab::new().await;
    let test = "touch \"$0.ran\"; [ \"$(cat start.txt)\" = start+ ] && [ \"$(cat seen)\" = ./app/start.txt ]";
    lab.task(
        "good",
        "seen=$(cd .. && find . -type f); echo $seen > seen; printf + >> start.txt",
        test,
    );
    lab.task("wrong", "true", "exit 3");
    let ran = lab.eval("--trials 2").await;

    assert_eq!(
        (ran.code, lab.arms_heard().as_str()),
        (Some(0), "mnnmnmmn"),
        "{ran:?}"
    );
    for (task, outcome) in [("good", "pass"), ("wrong", "fail")] {
        for attempt in ["mimic/1-1", "mimic/2-1", "native/1-1", "native/2-1"] {
            let result = lab.result(&format!("{task}/{attempt}"));
            assert_eq!(
                (&result["schema"], &result["outcome"]),
                (&2.into(), &outcome.into())
            );
            assert_eq!(result["tokens"]["input"], 1_000_000);
        }
    }
    assert_eq!(
        lab.read("out/trials/good/mimic/2-1/journal.jsonl")
            .lines()
            .count(),
        2
    );
    assert_eq!(lab.read("tasks/good/environment/app/start.txt"), "start");
    assert!(
        !lab.home
            .path()
            .join("tasks/good/tests/test.sh.ran")
            .exists()
    );
    assert!(ran.stderr.contains("[8/8] wrong native #2: fail") && ran.stdout.contains("mimic"));
}

#[tokio::test]
async fn the_instruction_stays_text_however_it_was_saved() {
    let lab = Lab::new().await;
    let text = "- $(touch planted) `x` 'a' \"b\" {instruction} 路\nline two";
    lab.task(
        "t",
        &format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")),
        "\u{feff}true\r\n",
    );
    lab.home
        .write("agent.sh", AGENT.replace("eval \"", "printf %s \""));
    lab.eval("").await;
    assert_eq!(
        lab.read("out/trials/t/mimic/1-1/agent.log"),
        format!(" {text}")
    );
    assert_eq!(lab.result("t/mimic/1-1")["outcome"], "pass");

    let on_stdin = lab
        .line("--yes")
        .replace(" {instruction}", "")
        .replace("--out out", "--out piped");
    lab.home.run(&on_stdin, "").await;
    assert_eq!(lab.read("piped/trials/t/mimic/1-1/agent.log"), text);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_timeout_is_a_failure_and_ends_every_process() {
    let lab = Lab::new().await;
    let hang = "setsid sleep 600 & echo $! $$ >> $LAB/pids; sleep 600";
    lab.task("agent", hang, "false");
    lab.task("test", "true", hang);
    lab.home
        .write("tasks/agent/task.toml", "[agent]\ntimeout_sec = 5.0\n");
    lab.eval("--jobs 4 --test-timeout 2").await;

    for task in ["agent", "test"] {
        let result = lab.result(&format!("{task}/native/1-1"));
        assert_eq!(result["outcome"], "fail");
        assert_eq!(result["detail"], format!("the {task} timed out"));
    }
    let pids = lab.read("pids");
    assert_eq!(
        pids.split_whitespace().count(),
        10,
        "the check runs one test too"
    );
    for pid in pids.split_whitespace() {
        // One that is dead, and not yet reaped, has no command line.
        crate::support::until(|| lab.read(&format!("/proc/{pid}/cmdline")).is_empty()).await;
    }
}

#[tokio::test]
async fn an_arm_may_be_a_settings_file() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    lab.home
        .write("terse.toml", "preset = 'anchor'\npersona = 'Be terse.'");
    let line = format!(
        "DSH_MIMIC_PRESET=native {}",
        lab.line("--yes --preset terse.toml,native")
    );
    lab.home.run(&line, "").await;
    assert_eq!(lab.result("t/terse/1-1")["outcome"], "pass");
    assert_eq!(
        lab.mock.requests()[0].json()["messages"][0]["content"],
        "Be terse."
    );
}

#[tokio::test]
async fn an_arm_that_never_bootstraps_stops_the_run_early() {
    let lab = Lab::new().await;
    lab.task("t", "true", "true");
    lab.home.write(
        "request.json",
        first_request().to_string().replace("bash", "git"),
    );
    let ran = lab.eval("--trials 10").await;
    ran.assert_fails_saying(&[
        "first trials of mimic were not bootstrapped",
        "`shell_tool`",
    ]);
    assert_eq!(lab.mock.requests().len(), 5);
    assert_eq!(lab.result("t/mimic/1-1")["outcome"], "not-bootstrapped");
}

#[tokio::test]
async fn an_agent_that_cannot_start_fails_no_task_in_either_arm() {
    for agent in ["exit 1", "echo Please log in.", "sleep 600"] {
        let lab = Lab::new().await;
        lab.task("t", "true", "false");
        lab.home.write("agent.sh", agent);
        lab.eval("--jobs 2 --agent-timeout 1").await;
        assert_eq!(lab.result("t/mimic/1-1")["outcome"], "not-bootstrapped");
        assert_eq!(lab.result("t/native/1-1")["outcome"], "agent-failure");
    }
}

#[tokio::test]
async fn an_agent_that_only_asks_for_a_title_fails_no_task_in_either_arm() {
    let lab = Lab::new().await;
    lab.task("t", "exit 1", "false");
    let mut title = first_request();
    title.as_object_mut().unwrap().remove("tools");
    lab.home.write("request.json", title.to_string());
    lab.eval("").await;
    assert_eq!(lab.mock.requests().len(), 2);
    assert_eq!(lab.result("t/mimic/1-1")["outcome"], "not-bootstrapped");
    assert_eq!(lab.result("t/native/1-1")["outcome"], "agent-failure");
}

#[tokio::test]
async fn every_task_has_its_first_trials_first_and_each_arm_leads_as_often() {
    for (presets, tasks, trials) in [("mimic,native", 4, 1), ("mimic,anchor,native", 3, 2)] {
        let lab = Lab::new().await;
        for task in 0..tasks {
            lab.task(&task.to_string(), "true", "false");
        }
        let ran = lab
            .eval(&format!("--preset {presets} --trials {trials}"))
            .await;
        let lines = ran.stderr.lines().filter(|line| line.starts_with('['));
        let lines: Vec<Vec<_>> = lines.map(|line| line.split(' ').collect()).collect();
        assert!(lines.is_sorted_by_key(|line| (line[3], line[1])), "{ran:?}");
        let arms: Vec<_> = presets.split(',').collect();
        for arm in &arms {
            let leads = lines
                .iter()
                .step_by(arms.len())
                .filter(|line| line[2] == *arm);
            assert_eq!(leads.count(), 2, "{ran:?}");
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_job_with_a_group_of_its_own_and_no_variables_ends_with_its_trial() {
    let lab = Lab::new().await;
    let job = "set -m; env -i /bin/sleep 60 & echo $! >> $LAB/pids";
    lab.task("t", job, "sleep 0.2");
    lab.eval("").await;
    let pids = lab.read("pids");
    assert_eq!(pids.lines().count(), 2);
    for pid in pids.lines() {
        crate::support::until(|| lab.read(&format!("/proc/{pid}/cmdline")).is_empty()).await;
    }
}
