//! A call runs in the state that it was written for, or not at all.

use std::{fs, sync::Arc};

use dsh_mimic::{
    ToolCall,
    client::Chat,
    tools::{Approval, Toolbox},
};

use super::{chats::*, *};

const REMOVE: &str = "rm -f *.txt";
const WAITING: &str = "rm -f *.txt #wait";

/// A workspace with `a.txt` in its root and in `build`.
struct Project {
    _outer: TempDir,
    root: PathBuf,
    workspace: LocalWorkspace,
}

impl Project {
    fn new() -> Self {
        let (outer, root, workspace) = scratch();
        fs::create_dir(root.join("build")).unwrap();
        for file in ["a.txt", "build/a.txt"] {
            fs::write(root.join(file), "").unwrap();
        }
        Self {
            _outer: outer,
            root,
            workspace,
        }
    }

    fn shell(&self) -> Arc<Shell> {
        Arc::new(Shell::new(self.workspace.clone()))
    }

    fn removed_in(&self) -> &'static str {
        match ["a.txt", "build/a.txt"].map(|file| self.root.join(file).exists()) {
            [true, true] => "neither",
            [true, false] => "build",
            [false, true] => "root",
            [false, false] => "both",
        }
    }

    /// Approves the waiting call as a new process would, and gives the last result.
    async fn approve(&self, saved: &str) -> String {
        let mut chat: Chat = saved.parse().unwrap();
        let id = chat.waiting_call().unwrap().id().to_owned();
        let (agent, _mock) = bot(&self.shell(), &[]).await;
        let task = agent.resume(&mut chat).with_approval(id, Approval::Allow);
        task.with_save(|_| async { Ok::<_, std::io::Error>(()) })
            .await
            .unwrap();
        last_result(&chat)
    }

    async fn saved_after(&self, replies: &[&[&str]]) -> serde_json::Value {
        let mut chat = new_chat();
        turn(&self.shell(), &mut chat, replies).await;
        serde_json::to_value(&chat).unwrap()
    }
}

#[tokio::test]
async fn an_approved_call_after_a_restart() {
    let cases: [(&[&[&str]], _, _); 8] = [
        (&[&["ls"], &[WAITING]], "root", "root"),
        (&[&["cd build #deny"], &[WAITING]], "root", "root"),
        (&[&["cd build"], &[WAITING]], "build", "neither"),
        (&[&["cd build", "ls", WAITING]], "build", "neither"),
        (
            &[&["cd build; cd .."], &["cd - && rm a.txt #wait"]],
            "build",
            "neither",
        ),
        (
            &[&["mkdir x; cd x; rmdir ../x"], &[WAITING]],
            "neither",
            "neither",
        ),
        (
            &[&["D=build/"], &["rm ${D}a.txt #wait", REMOVE]],
            "neither",
            "neither",
        ),
        (&[&["cd build #deny", WAITING]], "neither", "neither"),
    ];
    for (replies, with_record, by_history_alone) in cases {
        for (has_record, expected) in [(true, with_record), (false, by_history_alone)] {
            let project = Project::new();
            let mut saved = project.saved_after(replies).await;
            if !has_record {
                saved.as_object_mut().unwrap().remove("shells");
            }
            let result = project.approve(&saved.to_string()).await;
            assert_eq!(project.removed_in(), expected, "{replies:?}: {result}");
            assert_eq!(result.contains("did not run"), expected == "neither");
        }
    }
}

#[tokio::test]
async fn a_stored_record_restores_the_folder() {
    let saved = include_str!("../../../fixtures/chat-shell-1.json");
    let project = Project::new();
    let saved = saved.replace("/project", project.root.to_str().unwrap());
    project.approve(&saved).await;
    assert_eq!(project.removed_in(), "build");
}

#[tokio::test]
async fn a_call_behind_one_that_ends_the_shell() {
    for (before, ending, expected) in [
        ("ls", "sleep 99", "root"),
        ("cd build", "sleep 99", "build"),
        ("cd build", "exit", "build"),
        ("ls", "cd build; sleep 99", "neither"),
        ("cd build; x=1", "sleep 99", "neither"),
    ] {
        let in_task = Project::new();
        let replies: [&[_]; 2] = [&[before], &[ending, "ls", REMOVE]];
        turn(&in_task.shell(), &mut new_chat(), &replies).await;

        let in_toolbox = Project::new();
        let toolbox = Toolbox::new().with_tool(in_toolbox.shell()).unwrap();
        for reply in replies {
            let call = |command: &&str| ToolCall::new("1", "bash", arguments(command));
            toolbox.run(&Vec::from_iter(reply.iter().map(call))).await;
        }

        let in_parallel = Project::new();
        let (shell, ending) = (in_parallel.shell(), arguments(ending));
        run(&shell, before).await;
        tokio::join!(biased; shell.call(&ending), run(&shell, REMOVE));

        let removed = [in_task, in_toolbox, in_parallel].map(|project| project.removed_in());
        assert_eq!(removed, [expected; 3], "{before}; {ending}");
    }
}

#[tokio::test]
async fn a_model_that_was_told_can_go_on() {
    let (project, mut chat) = (Project::new(), new_chat());
    turn(&project.shell(), &mut chat, &[&["cd build; x=1"]]).await;
    let shell = project.shell();
    let refusal = turn(&shell, &mut chat, &[&[REMOVE]]).await;
    assert!(refusal.contains("variables") && refusal.contains("/build."));
    assert_eq!(project.removed_in(), "neither");
    turn(&shell, &mut chat, &[&[REMOVE]]).await;
    assert_eq!(project.removed_in(), "build");
}

#[tokio::test]
async fn a_shell_that_another_process_has_overtaken_is_not_used() {
    let (project, mut chat) = (Project::new(), new_chat());
    let (first, second) = (project.shell(), project.shell());
    turn(&first, &mut chat, &[&["ls"]]).await;
    turn(&second, &mut chat, &[&["cd build"]]).await;
    turn(&first, &mut chat, &[&[REMOVE]]).await;
    assert_eq!(project.removed_in(), "build");
}

#[tokio::test]
async fn a_rewound_chat_is_told_where_its_shell_is_and_a_fork_starts_there() {
    let (project, mut chat) = (Project::new(), new_chat());
    let shell = project.shell();
    turn(&shell, &mut chat, &[&["cd build"]]).await;
    let mut fork = chat.fork();
    chat.rewind(0);
    turn(&shell, &mut chat, &[&[REMOVE]]).await;
    assert_eq!(project.removed_in(), "neither");
    turn(&shell, &mut fork, &[&[REMOVE]]).await;
    assert_eq!(project.removed_in(), "build");
}

#[tokio::test]
async fn a_cancelled_change_stops_the_next_call() {
    let project = Project::new();
    let shell = project.shell();
    tokio::select! {
        output = run(&shell, "cd build; touch running; sleep 99") => panic!("{output:?}"),
        () = until(|| project.root.join("build/running").exists()) => {}
    }
    assert!(run(&shell, REMOVE).await.is_error());
    assert_eq!(project.removed_in(), "neither");
}

#[tokio::test]
async fn a_blocked_change_stops_its_own_reply_and_no_later_one() {
    let (project, mut chat) = (Project::new(), new_chat());
    let (shell, blocked) = (project.shell(), "cd build && find /sys -name x");
    assert_eq!(
        turn(&shell, &mut chat, &[&[blocked], &["x=1; echo $x"]]).await,
        "1"
    );
    assert_eq!(
        turn(&shell, &mut chat, &[&[blocked], &["echo $x"]]).await,
        "1"
    );
    turn(&shell, &mut chat, &[&[blocked, REMOVE]]).await;
    assert_eq!(project.removed_in(), "neither");
}

#[tokio::test]
async fn a_failed_cd_stops_its_reply_and_another_failure_does_not() {
    for (first, expected) in [("cd biuld; ls", "neither"), ("cd build && false", "build")] {
        let project = Project::new();
        turn(&project.shell(), &mut new_chat(), &[&[first, REMOVE]]).await;
        assert_eq!(project.removed_in(), expected);
    }
}
