//! Each page with Rust in it, as doctests. They are apart from the crate because they use the mock.

#[cfg(doctest)]
macro_rules! pages {
    ($($name:ident: $path:literal,)+) => {
        $(#[doc = include_str!(concat!("../../", $path))] mod $name {})+
    };
}

#[cfg(doctest)]
pages! {
    readme: "README.md",
    readme_zh_cn: "README.zh-CN.md",
    mock_readme: "mocks/README.md",
    your_rust_client: "docs/guide/3-your-rust-client.md",
    agents_and_bots: "docs/guide/4-agents-and-bots.md",
    testing: "docs/guide/5-testing.md",
}
