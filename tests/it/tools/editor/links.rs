use super::*;

#[tokio::test]
async fn symlinks_lead_anywhere_inside_the_root_and_nowhere_else() {
    let (outer, root, workspace) = scratch();
    let secret = outer.path().join("root-secret");
    fs::write(&secret, "a").unwrap();
    fs::write(root.join("file"), "a").unwrap();
    for (name, target) in [
        ("absolute", root.join("file")),
        ("out", secret.clone()),
        ("dangling-out", "../planted".into()),
        ("loop", "loop".into()),
    ] {
        symlink(target, root.join(name)).unwrap();
    }

    assert!(
        !call(&workspace, replace(root.join("absolute"), "a", "b"))
            .await
            .is_error()
    );
    assert!(root.join("absolute").is_symlink());
    assert_eq!(fs::read_to_string(root.join("file")).unwrap(), "b");

    let before = snapshot(outer.path());
    for arguments in [
        replace(root.join("out"), "a", "b"),
        replace(&secret, "a", "b"),
        create(root.join("dangling-out/file"), "x"),
        create(root.join("missing/../../planted"), "x"),
    ] {
        assert!(
            call(&workspace, arguments)
                .await
                .text()
                .contains("outside the workspace")
        );
    }
    assert!(
        call(&workspace, replace(root.join("loop"), "a", "b"))
            .await
            .text()
            .contains("form a loop")
    );
    assert_eq!(snapshot(outer.path()), before);
}

#[tokio::test]
async fn create_refuses_every_name_that_exists() {
    let (outer, root, workspace) = scratch();
    for (name, target) in [
        ("dangling", "new/made"),
        ("out", "../planted"),
        ("loop", "loop"),
        ("here", "."),
    ] {
        symlink(target, root.join(name)).unwrap();
    }
    let before = snapshot(outer.path());
    for name in [
        "dangling",
        "here/dangling",
        "missing/../dangling",
        "out",
        "loop",
        "here",
    ] {
        let output = call(&workspace, create(root.join(name), "x")).await;
        assert!(
            output.text().contains("already exists"),
            "{name}: {output:?}"
        );
    }
    assert_eq!(snapshot(outer.path()), before);
    assert!(
        !call(&workspace, create(root.join("here/new"), "x"))
            .await
            .is_error()
    );
}
