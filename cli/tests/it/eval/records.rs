//! What is kept of a trial, and how the report shows it.

use super::*;

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_trial_whose_journal_lost_a_line_is_not_counted() {
    let lab = Lab::new().await;
    // For one exchange the journal's path leads to a full disk. Lines are written after the reply
    // has gone out, so it stays that way until one is lost.
    let lose = r#"journal=$(ls -t $LAB/out/trials/t/*/1-1/journal.jsonl | head -1)
        until [ $(wc -l < $journal) = 2 ]; do sleep 0.05; done
        mv $journal $journal.old; ln -s /dev/full $journal; ask
        lost() {
            exec 3<>"/dev/tcp/${address%:*}/${address#*:}"
            printf 'GET /healthz HTTP/1.0\r\nHost: %s\r\n\r\n' $address >&3
            grep -q '"journal":[1-9]' <&3
        }
        until lost; do sleep 0.05; done
        rm $journal; mv $journal.old $journal"#;
    lab.task("t", lose, "false");
    lab.eval("").await;
    for arm in ["mimic", "native"] {
        assert_eq!(
            lab.result(&format!("t/{arm}/1-1"))["outcome"],
            "incomplete-record"
        );
    }
}

#[tokio::test]
async fn the_diff_is_of_the_agents_changes_alone_and_applies() {
    let lab = Lab::new().await;
    let change = r#"printf 'a\nB\r\nc\rd' > text; rm start.txt; mkdir d; echo new > 'd/a b'; chmod +x same
        ln -s /etc/passwd link; mkfifo pipe; mkdir .git; touch .git/index"#;
    lab.task("t", change, "touch by-the-test");
    lab.home.write("tasks/t/environment/app/text", "a\nb\n");
    lab.home.write("tasks/t/environment/app/same", "same\n");
    lab.home
        .write("tasks/t/environment/app/large", vec![b'x'; 2 << 20]);
    lab.task("u", "printf '\\0' > binary", "true");
    lab.eval("").await;

    let diff = lab.read("out/trials/t/mimic/1-1/changes.diff");
    for absent in ["by-the-test", "root:", ".git", "large", "pipe"] {
        assert!(!diff.contains(absent), "{diff}");
    }
    let mut git = std::process::Command::new("git");
    git.args(["apply", "--whitespace=nowarn"])
        .arg(lab.home.path().join("out/trials/t/mimic/1-1/changes.diff"));
    assert!(
        git.current_dir(lab.home.path().join("tasks/t/environment/app"))
            .status()
            .unwrap()
            .success()
    );
    let applied =
        ["text", "start.txt", "d/a b"].map(|it| lab.read(&format!("tasks/t/environment/app/{it}")));
    assert_eq!(applied, ["a\nB\r\nc\rd", "", "new\n"]);
    assert!(
        lab.read("out/trials/u/mimic/1-1/changes.diff")
            .contains("b/binary differ")
    );
}

#[tokio::test]
async fn the_page_shows_each_log_and_diff_as_text_and_links_to_them() {
    let lab = Lab::new().await;
    let instruction = r"echo '<script>1</script>' > x; printf '\e[1m<img src=x>\e[0m\n'; seq 20000";
    lab.task("a #1%?", instruction, "true");
    lab.eval("").await;
    lab.home.write("pages/.keep", "");
    lab.home
        .run("report out --html pages/report.html", "")
        .await;
    let page = lab.read("pages/report.html");
    for part in [
        r##"<a href="#attempt-2">"##,
        r#"<section id="attempt-2">"#,
        r#"href="./../out/trials/a%20%231%25%3F/native/1-1/changes.diff""#,
        r#"href="./../out/trials/a%20%231%25%3F/mimic/1-1/agent.log""#,
        "<ins>+&lt;script&gt;1&lt;/script&gt;</ins>",
        "\n&lt;img src=x&gt;\n1\n",
        "bytes are only in the file]",
        "\n20000\n",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<script") && !page.contains("<img"));
}

#[tokio::test]
async fn the_plan_and_each_form_of_the_report_name_the_agent_the_date_and_the_effort() {
    let lab = Lab::new().await;
    lab.task("t", "true", "false");
    let text = lab.eval("--effort max").await.stdout;
    let plan: Value = lab.read("out/eval.json").parse().unwrap();
    let date = plan["date"].as_str().unwrap();
    assert!(date.len() == 10 && date > "2026");
    assert_eq!(
        [&plan["agent"]["name"], &plan["arms"][1]["effort"]],
        ["bash", "max"]
    );

    let json = lab
        .home
        .run("report out --json --html page", "")
        .await
        .json();
    assert_eq!(
        [&json["agent"], &json["date"], &json["arms"][0]["effort"]],
        ["bash", date, "max"]
    );
    for form in [text, lab.read("page")] {
        assert!(form.contains(&format!("Agent: bash. Started: {date}.")));
        assert!(
            form.lines()
                .any(|line| line.contains("Effort") && line.contains("max"))
        );
    }
}
