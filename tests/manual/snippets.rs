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
    agent: "docs/agent.md",
    bots: "docs/bots.md",
    adapters: "docs/adapters.md",
    journal: "docs/journal.md",
    mock: "docs/mock.md",
}
