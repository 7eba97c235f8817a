//! Stored folders, which never change.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::*;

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
        let lab = Lab::new().await;
        let fixture =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/eval-1-half-done/.");
        let mut copy = std::process::Command::new("cp");
        assert!(
            copy.arg("-R")
                .arg(fixture)
                .arg(lab.home.path())
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(
            lab.home.path().join("agent.sh"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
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

        let line = format!(
            "PATH=/usr/bin:/bin LAB={} DEEPSEEK_API_KEY=k OPENROUTER_API_KEY=k \
             eval tasks {flags} --trials 2 --out {folder} --upstream {} --yes -- ./agent.sh {{instruction}}",
            lab.home.path().display(),
            lab.mock.url()
        );
        let ran = lab.home.run(&line, "").await;
        assert!(
            ran.stderr.contains("3 are finished, and 5 are left"),
            "{ran:?}"
        );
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
