use super::*;

#[tokio::test]
async fn each_shell_gets_a_script_even_when_the_settings_are_broken() {
    let home = Home::new();
    home.write(".config/dsh-mimic/config.toml", "not toml");
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let ran = home.run(&format!("completions {shell}"), "").await;
        let has_words = ["serve", "upstream"].map(|word| ran.stdout.contains(word));
        assert_eq!((ran.code, has_words), (Some(0), [true; 2]), "{ran:?}");
    }
    let ran = home.run("completions tcsh", "").await;
    assert!(
        ran.code == Some(2) && ran.stderr.contains("fish"),
        "{ran:?}"
    );
}
