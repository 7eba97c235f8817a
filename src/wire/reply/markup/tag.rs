//! One tag of a call's markup.

use std::ops::Range;

const BARS: [char; 3] = ['｜', '|', '‖'];
const MARK: &str = "DSML";
/// Anything longer is taken for prose.
pub(super) const MAX_TAG: usize = 256;
const ELEMENTS: [&str; 9] = [
    "invoke",
    "parameter",
    "calls",
    "function_call",
    "function_calls",
    "tool_call",
    "tool_calls",
    "toolcall",
    "toolcalls",
];

#[derive(Debug)]
pub(super) struct Tag<'t> {
    pub(super) span: Range<usize>,
    pub(super) is_closing: bool,
    /// Whether it has DeepSeek's mark, `｜DSML｜` in any spelling.
    pub(super) is_marked: bool,
    pub(super) element: &'t str,
    attributes: &'t str,
    /// False if the text ends inside the tag, which may then still turn out to be prose.
    pub(super) is_whole: bool,
}

impl<'t> Tag<'t> {
    /// The tags that start at `from` or later.
    pub(super) fn find_all(text: &'t str, from: usize) -> impl Iterator<Item = Self> {
        let starts = memchr::memchr_iter(b'<', &text.as_bytes()[from..]);
        starts.filter_map(move |start| Self::read(text, from + start))
    }

    fn read(text: &'t str, start: usize) -> Option<Self> {
        let after = &text[start + 1..];
        let mut bytes = after.bytes().take(MAX_TAG);
        let (inside, is_whole) = match bytes.position(|byte| b"<>\n".contains(&byte)) {
            Some(end) if after[end..].starts_with('>') => (&after[..end], true),
            None if after.len() < MAX_TAG => (after, false),
            _ => return None,
        };
        let mut tag = Self {
            span: start..start + 1 + inside.len() + usize::from(is_whole),
            is_closing: inside.trim_start().starts_with('/'),
            is_marked: false,
            element: "",
            attributes: "",
            is_whole,
        };
        let is_padding = |letter| letter == ' ' || BARS.contains(&letter);
        let inside = inside.trim_start().trim_start_matches('/');
        let mut rest = inside.trim_start_matches(is_padding);
        let has_bar = inside[..inside.len() - rest.len()].contains(BARS);
        if !is_whole && (rest.is_empty() || (has_bar && MARK.starts_with(rest))) {
            return Some(tag);
        }
        if has_bar {
            tag.is_marked = true;
            rest = rest.strip_prefix(MARK)?.trim_start_matches(is_padding);
        }
        (tag.element, tag.attributes) = rest.split_once(' ').unwrap_or((rest, ""));
        let may_go_on = !is_whole && !rest.contains(' ');
        let is_element =
            |known: &&str| *known == tag.element || (may_go_on && known.starts_with(tag.element));
        let first_name = tag.attributes.split('=').next().unwrap_or_default();
        (ELEMENTS.iter().any(is_element) && !first_name.trim().contains(' ')).then_some(tag)
    }

    pub(super) fn opens_parameter(&self) -> bool {
        !self.is_closing && self.element == "parameter"
    }

    /// Whether it opens one call, and not a list of them.
    pub(super) fn opens_call(&self) -> bool {
        !self.is_closing && (self.element == "invoke" || self.element.ends_with("call"))
    }

    /// The value of its `name` attribute.
    pub(super) fn name(&self) -> Option<&'t str> {
        let (_, value) = self.attributes.split_once("name=")?;
        Some(value.split(' ').next()?.trim_matches(['"', '\'']))
    }
}
