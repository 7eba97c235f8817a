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

#[cfg(unix)]
#[tokio::test]
async fn bash_completes_subcommands_their_flags_and_every_preset() {
    let home = Home::new();
    home.write("script", home.run("completions bash", "").await.stdout);
    let complete = r#"source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        function=$(complete -p dsh-mimic | sed 's/.*-F \([^ ]*\).*/\1/')
        $function "$1" "${@: -1}" "${@: -2:1}"; printf '%s, ' "${COMPREPLY[@]}""#;
    let unknown = "?".parse::<dsh_mimic::Preset>().unwrap_err().to_string();
    for (line, offered) in [
        ("dsh-mimic ser", "serve"),
        ("dsh-mimic serve --upstre", "--upstream"),
        ("dsh-mimic run --provider deeps", "deepseek"),
        (
            "dsh-mimic serve --preset ",
            unknown.rsplit_once(": ").unwrap().1,
        ),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", complete, "bash"]).args(line.split(' '));
        let ran = Ran::from(bash.current_dir(home.path()).output().await.unwrap());
        assert_eq!(ran.stdout, format!("{offered}, "), "{ran:?}");
    }
}
