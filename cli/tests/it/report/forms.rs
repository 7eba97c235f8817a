use super::*;

#[tokio::test]
async fn the_note_comes_first_in_every_form() {
    let folder = Folder::with(&["mimic", "native"], &[("a", "p f")], |file| {
        file["note"] = "Scripted.".into();
    });
    let report = folder.report().await;
    assert!(report.text.starts_with("Scripted.\n\n"));
    assert!(report.page.contains("<body><p class=\"note\">Scripted."));
    let json = folder.0.run("report out --json", "").await.stdout;
    assert!(json.starts_with("{\n  \"schema\": 1,\n  \"note\": \"Scripted.\""));
}

#[cfg(unix)]
#[tokio::test]
async fn names_stay_text() {
    let name = "<script>\"&\u{1b}[2J\n\u{202e}";
    let folder = Folder::with(&[name, "native"], &[(name, "pe ff")], |file| {
        file["note"] = name.into();
        file["detail"] = name.into();
    });
    let Report { text, json, page } = folder.report().await;
    assert_eq!(json["tasks"][0]["name"], name);
    assert!(text.starts_with(r#"<script>"&\u{1b}[2J\n\u{202e}"#));
    assert!(page.contains(r#"<th scope="row">&lt;script&gt;&quot;&amp;\u{1b}[2J\n\u{202e}</th>"#));
    assert!(!page.contains("<script"));
    assert!(!(text + &page).contains(['\u{1b}', '\u{202e}']));
}

#[tokio::test]
async fn wide_characters_keep_the_columns() {
    let mut texts = Vec::new();
    for name in ["模仿模仿模仿模仿模仿", "twenty-narrow-places"] {
        let folder = Folder::with(&[name, "native"], &[("a", "p f"), ("b", "p p")], |_| {});
        texts.push(folder.report().await.text.replace(name, "NAME"));
    }
    assert_eq!(texts[0], texts[1]);
}

#[tokio::test]
async fn what_cannot_be_read_or_written_is_named() {
    let folder = Folder::new(&[("a", "p f")]);
    let run = async |line| -> Ran { folder.0.run(line, "").await };
    run("report nowhere")
        .await
        .assert_fails_saying(&["nowhere"]);
    let ran = run("report out --html missing/page.html").await;
    ran.assert_fails_saying(&["can't write missing/page.html"]);

    let stray = Folder::with(&["mimic", "native"], &[("a", "p f")], |file| {
        file["task"] = "other".into();
    });
    let ran = stray.0.run("report out", "").await;
    ran.assert_fails_saying(&["\"other\"", "not planned"]);
}
