//! Which processes end, and when.

use std::{fs, path::Path, sync::mpsc};

use super::*;

/// Starts six jobs, each tied to the shell in another way, and lists their ids in `file`.
fn start_jobs(file: &str) -> String {
    format!(
        "for via in env 'env -i' 'timeout 99' setsid 'setsid -f'; do
            $via sh -c 'echo $$ >>{file}; exec sleep 99' &
        done
        ( (echo $BASHPID >>{file}; for _ in {{1..990}}; do sleep 0.1 || exit; done) & )
        until [ \"$(cat {file} 2>/dev/null | wc -l)\" = 6 ]; do sleep 0.01; done"
    )
}

fn living(root: &Path, file: &str) -> usize {
    let is_alive = |pid: &&str| {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    let pids = fs::read_to_string(root.join(file)).unwrap();
    pids.lines().filter(is_alive).count()
}

async fn time_out(shell: &Shell, command: &str, seconds: f64) -> Output {
    let arguments = json!({"command": format!("{command}\nsleep 99"), "timeout": seconds});
    let output = shell.call(&arguments.to_string()).await;
    assert!(output.text().contains("timed out"), "{output:?}");
    output
}

#[tokio::test]
async fn an_exit_a_cancelled_call_and_a_drop_leave_no_process() {
    for ending in ["exit", "cancel", "drop"] {
        let (_outer, root, workspace) = scratch();
        let shell = Shell::new(workspace);
        run(&shell, &(start_jobs("pids") + "; echo $$ >>pids")).await;
        assert_eq!(living(&root, "pids"), 7);
        match ending {
            "exit" => assert!(run(&shell, "exit 1").await.is_error()),
            "cancel" => tokio::select! {
                output = run(&shell, "touch running; sleep 99") => panic!("{output:?}"),
                () = until(|| root.join("running").exists()) => {}
            },
            _ => drop(shell),
        }
        until(|| living(&root, "pids") == 0).await;
    }
}

#[tokio::test]
async fn a_timeout_ends_its_own_jobs_and_spares_earlier_ones_until_the_drop() {
    let (_outer, root, workspace) = scratch();
    let shell = Shell::new(workspace);
    run(&shell, &start_jobs("earlier")).await;
    let output = time_out(
        &shell,
        &(start_jobs("own") + "; echo $$ >>own; printf partial"),
        3.0,
    )
    .await;
    until(|| living(&root, "own") == 0).await;
    assert_eq!(living(&root, "earlier"), 6);
    let text = output.text();
    assert!(
        text.starts_with("partial\n") && text.contains("still run"),
        "{text}"
    );

    time_out(&shell, "", 0.1).await;
    assert_eq!(living(&root, "earlier"), 6);
    drop(shell);
    until(|| living(&root, "earlier") == 0).await;
}

#[tokio::test]
async fn no_job_that_a_timeout_ends_goes_on_to_its_next_step() {
    let (_outer, root, workspace) = scratch();
    let shell = Shell::new(workspace);
    run(&shell, "sleep 99 &").await;
    let jobs = "for _ in {1..100}; do (echo $BASHPID >>own; sleep 99; echo >>went-on) & done";
    let output = time_out(&shell, jobs, 1.0).await;
    until(|| living(&root, "own") == 0).await;
    assert!(!root.join("went-on").exists());
    assert!(!output.text().contains("Killed"), "{output:?}");
}

#[tokio::test]
async fn a_spared_job_can_still_print_and_is_heard() {
    let (_outer, root, workspace) = scratch();
    let shell = Shell::new(workspace);
    let job = "(until [ -e go ]; do sleep 0.01; done; echo serving; seq 100000 && touch done) &";
    run(&shell, job).await;
    time_out(&shell, "", 0.1).await;
    fs::write(root.join("go"), "").unwrap();
    until(|| root.join("done").exists()).await;
    assert!(run(&shell, "true").await.text().starts_with("serving\n"));
}

#[test]
fn the_search_for_strays_is_off_the_runtime_and_outlasts_its_shutdown() {
    let (_outer, root, workspace) = scratch();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder
        .enable_all()
        .max_blocking_threads(1)
        .build()
        .unwrap();
    runtime.block_on(async {
        let shell = Shell::new(workspace);
        let daemon =
            "setsid -f sh -c 'echo $$ >pid; exec sleep 99'; until [ -s pid ]; do sleep 0.01; done";
        run(&shell, daemon).await;
        // While the only blocking thread is held, a search could run only on this one.
        let (_release, held) = mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || held.recv());
        drop(shell);
        tokio::time::sleep(Duration::from_millis(200)).await;
        assert_eq!(living(&root, "pid"), 1);
    });
    drop(runtime);
    builder
        .build()
        .unwrap()
        .block_on(until(|| living(&root, "pid") == 0));
}

#[tokio::test]
async fn no_command_or_job_outlives_a_program_that_is_killed() {
    if let Some(root) = std::env::var_os("KILLED_BOT_ROOT") {
        let shell = Shell::new(LocalWorkspace::open(root).unwrap());
        run(&shell, &start_jobs("spared")).await;
        time_out(&shell, "", 0.1).await;
        run(&shell, &start_jobs("pids")).await;
        run(
            &shell,
            "echo $$ >>pids; touch running; sleep 99; touch late",
        )
        .await;
        return;
    }
    // The last reaches the program's whole process group, as a terminal's Ctrl-C does.
    for kill in ["kill -TERM $0", "kill -KILL $0", "kill -KILL -- -$0"] {
        let (_outer, root, _) = scratch();
        let mut bot = tokio::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env("KILLED_BOT_ROOT", &root)
            .stdout(std::process::Stdio::null())
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        until(|| root.join("running").exists()).await;
        let left = || living(&root, "spared") + living(&root, "pids");
        assert_eq!(left(), 13);
        let id = bot.id().unwrap().to_string();
        let killed = Command::new("bash").args(["-c", kill, &id]).status();
        assert!(killed.unwrap().success());
        bot.wait().await.unwrap();
        until(|| left() == 0).await;
        assert!(!root.join("late").exists());
    }
}
