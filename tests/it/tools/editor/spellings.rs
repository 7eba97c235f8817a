//! Other ways to write the root.

use super::*;

#[tokio::test]
async fn another_letter_case_is_the_root_only_where_the_disk_says_so() {
    let (_outer, root, workspace) = scratch();
    let upper = root.with_file_name("ROOT");
    let is_same_folder = fs::create_dir(&upper).is_err();
    fs::write(upper.join("file"), "a").unwrap();
    for arguments in [
        replace(upper.join("file"), "a", "b"),
        create(upper.join("new"), "c"),
    ] {
        let output = call(&workspace, arguments).await;
        assert_eq!(output.is_error(), !is_same_folder, "{output:?}");
    }
    assert_eq!(upper.join("new").exists(), is_same_folder);
}

#[cfg(windows)]
#[tokio::test]
async fn git_bashs_paths_work_and_lead_nowhere_else_and_no_path_is_shown_verbatim() {
    let (_outer, root, workspace) = scratch();
    let slashed = root.to_str().unwrap().replace('\\', "/");
    let git_bash = format!("/{}", slashed.replacen(':', "", 1)).to_lowercase();
    assert!(
        !call(&workspace, create(format!("{git_bash}/a"), "x"))
            .await
            .is_error()
    );
    assert!(root.join("a").exists());
    for path in [
        &format!("{git_bash}/../b"),
        &format!("{git_bash}2/b"),
        "relative",
    ] {
        let output = call(&workspace, create(path, "x")).await;
        assert!(
            output.is_error() && output.text().contains(root.to_str().unwrap()),
            "{output:?}"
        );
        assert!(!output.text().contains(r"\\?\"), "{output:?}");
    }
}
