//! Which variables reach the model.

use super::*;

#[tokio::test]
async fn only_ordinary_and_named_variables_reach_the_shell() {
    let setup = "export GITHUB_TOKEN=s3cret BOT_LLM=s3cret CARGO_REGISTRY_TOKEN=s3cret LC_KEY=s3cret \
        https_proxy=http://ann:s3cret@127.0.0.1:1 ALL_PROXY=ann:s3cret@127.0.0.1:1 GOPATH=s3cret \
        http_proxy=http://127.0.0.1:1 JAVA_HOME=/jdk LC_TIME=C REGION=north; \
        f() { echo s3cret; }; export -f f";
    if !is_child_after(setup) {
        return;
    }
    let (_outer, _, workspace) = scratch();
    let shell = shell(workspace)
        .with_passed_variable("REGION")
        .with_hidden_variable("GOPATH");
    let all = run(&shell, "env; set").await;
    assert!(!all.text().contains("s3cret"), "{all:?}");
    let kept = run(&shell, "echo $http_proxy $JAVA_HOME $LC_TIME $REGION").await;
    assert_eq!(kept.text(), "http://127.0.0.1:1 /jdk C north");
}
