//! Stored folders, which never change.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;

use super::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// With a copy of what these fixtures hold in its home folder.
async fn lab_with(fixtures: &[&str]) -> Lab {
    let lab = Lab::new().await;
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures");
    for fixture in fixtures {
        let mut copy = std::process::Command::new("cp");
        copy.arg("-R").arg(all.join(fixture).join("."));
        assert!(copy.arg(lab.home.path()).status().unwrap().success());
    }
    let agent = lab.home.path().join("agent.sh");
    fs::set_permissions(agent, fs::Permissions::from_mode(0o755)).unwrap();
    lab
}

async fn go_on(lab: &Lab, variables: &str, flags: &str) -> Ran {
    let line = format!(
        "PATH=/usr/bin:/bin LAB={} DEEPSEEK_API_KEY=k OPENROUTER_API_KEY=k {variables} \
         eval tasks {flags} --upstream {} --yes -- ./agent.sh {{instruction}}",
        lab.home.path().display(),
        lab.mock.url()
    );
    lab.home.run(&line, "").await
}

/// 0.2.0 went on with a folder that 0.1.0 had begun.
#[tokio::test]
async fn a_folder_of_schema_2_is_reported_and_goes_on() {
    let lab = lab_with(&["eval-1-half-done", "eval-2"]).await;
    let report = lab.report().await;
    assert_eq!(report["versions"], json!({"0.1.0": 3, "0.2.0": 5}));

    let flags = "--preset mimic,native --provider deepseek --trials 3 --out out";
    let ran = go_on(&lab, "", flags).await;
    let left = "8 are finished, and 4 are left";
    assert!(ran.stderr.contains(left), "{ran:?}");
    let plan: Value = lab.read("out/eval.json").parse().unwrap();
    assert_eq!(
        plan["arms"][0]["settings"],
        json!({"preset": "mimic", "provider": "deepseek"})
    );
    assert_eq!(lab.result("add/mimic/3-1")["version"], VERSION);
}

/// Its four replies cost 25 cents each, and the provider aborted one.
#[tokio::test]
async fn a_folder_from_openrouter_goes_on_with_its_host_and_its_bill() {
    let lab = lab_with(&["eval-1-half-done", "eval-2"]).await;
    let report = lab.home.run("report routed --json", "").await.json();
    assert_eq!(report["arms"][0]["servedBy"], json!(["Stored Host"]));

    let flags = "--preset mimic,native --provider openrouter --trials 1 --out routed";
    go_on(&lab, "", &format!("{flags} --budget 1")).await;
    assert!(lab.mock.requests().is_empty());
    go_on(&lab, "", flags).await;
    let routing = &lab.mock.requests()[0].json()["provider"];
    assert_eq!(routing, &json!({"only": ["Stored Host"]}));
}

/// The release ca9c41c made these two, and stopped when its budget was spent.
#[tokio::test]
async fn a_half_done_folder_is_reported_and_goes_on_under_the_same_command() {
    for (folder, flags) in [
        ("deepseek", "--preset mimic,native --provider deepseek"),
        (
            "openrouter",
            "--preset anchor,native --provider openrouter --config prices.toml",
        ),
    ] {
        let lab = lab_with(&["eval-1-half-done"]).await;
        let plan: Value = lab.read(&format!("{folder}/eval.json")).parse().unwrap();
        let mut request = first_request();
        request["model"] = plan["arms"][0]["model"].clone();
        lab.home.write("request.json", request.to_string());
        let report = async || {
            lab.home
                .run(&format!("report {folder} --json"), "")
                .await
                .json()
        };
        let before = report().await;
        assert_eq!(
            [&before["arms"][0]["passes"], &before["arms"][1]["notRun"]],
            [2, 3]
        );
        assert_eq!(before["date"], "2026-12-29");

        let flags = format!("{flags} --trials 2 --out {folder}");
        go_on(&lab, "DSH_MIMIC_OUTPUT_CAP=9", &flags)
            .await
            .assert_fails_saying(&["other arms"]);
        let ran = go_on(&lab, "", &flags).await;
        assert!(
            ran.stderr.contains("3 are finished, and 5 are left"),
            "{ran:?}"
        );
        assert!(ran.stderr.contains("The last run was of dsh-mimic 0.1.0"));
        let versions = format!("2 versions of dsh-mimic (3 from 0.1.0, 5 from {VERSION})");
        assert!(ran.stdout.contains(&versions), "{ran:?}");
        let after = report().await;
        assert_eq!(
            [&after["arms"][0]["passes"], &after["arms"][1]["passes"]],
            [4, 4]
        );
        assert_eq!(
            (lab.arms_heard().len(), &after["date"]),
            (5, &before["date"])
        );
    }
}
