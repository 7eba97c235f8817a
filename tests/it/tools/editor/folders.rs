use super::*;

#[tokio::test]
async fn a_huge_subfolder_does_not_hide_its_neighbours() {
    let (_outer, root, workspace) = scratch();
    for (folder, count) in [("assets", 2000), ("data", 2000), ("src", 20)] {
        fs::create_dir(root.join(folder)).unwrap();
        for number in 0..count {
            fs::write(root.join(format!("{folder}/图{number:04}")), "").unwrap();
        }
    }
    fs::write(root.join("zebra"), "").unwrap();
    let output = call(&workspace, json!({"command": "view", "path": root})).await;
    let text = output.text().replace(std::path::MAIN_SEPARATOR, "/");
    for part in [
        "assets/图0000",
        "data/图0000",
        "src/图0019",
        "zebra",
        "<response clipped>",
    ] {
        assert!(text.contains(part), "{part}");
    }
    let left_out = 2000 - text.matches("data/图").count();
    assert!(text.contains(&format!("data ({left_out} entries not shown)\n")));
    assert!((15_000..=16_000).contains(&text.chars().count()));
}
