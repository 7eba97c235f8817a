//! A variable's text as one field of a struct. The field's type says how the text is read.

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::{Error, Value};

/// The struct `S`, with only the field `key` given.
pub(super) fn read<S: DeserializeOwned>(key: &str, text: &str) -> Result<S, Error> {
    S::deserialize(MapDeserializer::new([(key, Text(text))].into_iter()))
}

/// The fields of the struct `S`, which serde tells a deserializer before it reads any.
pub(super) fn keys_of<S: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    drop(S::deserialize(KeyFinder(&mut keys)));
    keys
}

struct KeyFinder<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for KeyFinder<'_> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("only the keys are wanted"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Text<'a>(&'a str);

impl Text<'_> {
    fn to_json(&self) -> Result<Value, Error> {
        if self.0.starts_with(['[', '{']) {
            self.0.parse()
        } else {
            Ok(self.0.into())
        }
    }
}

/// Text that does not parse goes on as text, so that the error says what the field expects.
macro_rules! scalars {
    ($($method:ident)+ => $visit:ident) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.0.to_lowercase().parse() {
                Ok(value) => visitor.$visit(value),
                Err(_) => visitor.visit_str(self.0),
            }
        }
    )+};
}

impl<'de> Deserializer<'de> for Text<'_> {
    type Error = Error;

    scalars!(deserialize_bool => visit_bool);
    scalars!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => visit_u64);
    scalars!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => visit_i64);
    scalars!(deserialize_f32 deserialize_f64 => visit_f64);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.to_json()?.deserialize_any(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.starts_with('[') {
            return self.deserialize_any(visitor);
        }
        SeqDeserializer::new(split_list(self.0).map(Text)).deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.to_json()?.deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Text<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A comma inside braces is a glob's own.
fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |letter| {
        match letter {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0
    })
    .map(str::trim)
}
