//! Enums that settings and saved files spell as words.

/// Letter case, `_` for `-` and outer spaces are how people type, not different names.
pub(crate) fn normalize(word: &str) -> String {
    word.trim().to_ascii_lowercase().replace('_', "-")
}

/// Gives a fieldless enum `as_str`, `Display`, `FromStr` and serde from one list of names.
macro_rules! named {
    ($type:ident, $what:literal, { $($variant:ident => $name:literal),+ $(,)? }) => {
        impl $type {
            /// The name used in settings, saved files and logs.
            #[allow(unreachable_pub)]
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::SettingError;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                match $crate::names::normalize(word).as_str() {
                    $($name => Ok(Self::$variant),)+
                    _ => Err($crate::SettingError(format!(
                        "unknown {} `{word}`; expected one of: {}",
                        $what,
                        [$($name),+].join(", "),
                    ))),
                }
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let word = <String as serde::Deserialize>::deserialize(deserializer)?;
                word.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use named;
