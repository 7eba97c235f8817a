/// A setting that can't be used. Its message names the setting and what would be valid, and never
/// holds a key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub(crate) String);
