//! Batch files and exit codes.

use super::*;

#[tokio::test]
async fn an_exit_code_is_kept_whole() {
    let ran = home_with("any", "exit 70000")
        .run(&format!("{RUN} any"), "")
        .await;
    assert_eq!(ran.code, Some(70000), "{ran:?}");
}

#[tokio::test]
async fn two_lines_reach_what_a_shim_starts_and_no_other_batch_file() {
    const TEXT: &str = "one \"%PATH%\"\n& echo planted >planted";
    for (script, said) in [
        (r#""%dp0%\real.exe" completions %*"#, TEXT),
        ("echo %1", "no npm shim"),
    ] {
        let home = home_with("any", script);
        // It quotes an argument that it doesn't know.
        std::fs::copy(
            env!("CARGO_BIN_EXE_dsh-mimic"),
            home.path().join("bin/real.exe"),
        )
        .unwrap();
        let output = home.command(&format!("{RUN} any")).arg(TEXT).output().await;
        let ran = Ran::from(output.unwrap());
        assert!(
            ran.stderr.contains(said) && !home.path().join("planted").exists(),
            "{ran:?}"
        );
    }
}

#[tokio::test]
async fn eval_says_that_it_needs_wsl() {
    let ran = Home::new()
        .run("eval tasks --preset mimic,native --out o -- pi -p", "")
        .await;
    ran.assert_fails_saying(&["needs WSL"]);
}
