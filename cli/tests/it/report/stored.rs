//! `fixtures/eval-1` is what `eval` wrote in two runs. It never changes, and every release must open it.

use super::*;

#[tokio::test]
async fn a_folder_of_schema_1_opens_whole() {
    let home = Home::new();
    let mut command = home.command("report --json");
    command.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/fixtures/eval-1"
    ));
    let report = Ran::from(command.output().await.unwrap()).json();
    assert_eq!(report["note"], "The replies are scripted.");
    assert_eq!(report["plannedTrials"], 2);

    let list = |value: &Value| value.as_array().unwrap().clone();
    let mut trials = Vec::new();
    for task in list(&report["tasks"]) {
        for trial in list(&task["arms"]).iter().flat_map(list) {
            let fields =
                ["task", "arm", "number", "outcome", "detail"].map(|it| trial[it].to_string());
            trials.push(fields.join(" ").replace('"', ""));
        }
    }
    assert_eq!(
        trials,
        [
            "add mimic 1 pass null",
            "add mimic 2 pass null",
            "add native 1 fail null",
            "add native 2 pass null",
            "greet mimic 1 pass null",
            "greet mimic 2 provider-failure status 503; the agent ended with exit status: 1",
            "greet native 1 fail null",
            "greet native 2 pass null",
            "sort mimic 1 fail null",
            "sort mimic 2 not-bootstrapped no-shell",
            "sort native 1 pass null",
            "sort native 2 fail null"
        ]
    );
    for (arm, (name, tokens, seconds)) in list(&report["arms"]).iter().zip([
        ("mimic", [58000, 16000, 2000], 0.879124),
        ("native", [111000, 24000, 3000], 0.988985),
    ]) {
        assert_eq!([&arm["name"], &arm["model"]], [name, "deepseek-v4-pro"]);
        assert_eq!(
            ["input", "cacheHit", "output"].map(|it| &arm["tokens"][it]),
            tokens
        );
        assert_near(&arm["seconds"], seconds);
    }
}

#[tokio::test]
async fn a_folder_with_every_optional_field_opens_whole() {
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/fixtures/eval-1-checked"
    );
    let output = Home::new()
        .command("report --json")
        .arg(fixture)
        .output()
        .await;
    let report = Ran::from(output.unwrap()).json();
    assert_eq!(
        [&report["date"], &report["sharedHome"]],
        [&json!("2026-12-29"), &json!(false)]
    );
    assert_eq!(report["faultyTasks"][0]["name"], "idle");
    let arms = &report["arms"];
    assert_eq!(arms[0]["effort"], "max");
    assert_eq!(arms[0]["discarded"][0]["outcome"], "over-budget");
    assert_eq!(arms[1]["apart"][0]["outcome"], "incomplete-record");
}
