//! The vertices of a PLY file, text or binary.

use super::Sink;
use super::fields::{Field, Layout, Record};
use crate::Cause;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult, PropertyType};
use std::io::BufRead;

/// An element's numbers in the order of its properties. A list counts as one NaN.
struct Numbers(Vec<f64>);

impl PropertyAccess for Numbers {
    fn new() -> Self {
        Self(Vec::with_capacity(12))
    }

    fn set_property(&mut self, _: &str, property: Property) -> PropertyAccessResult {
        self.0.push(match property {
            Property::Char(value) => value.into(),
            Property::UChar(value) => value.into(),
            Property::Short(value) => value.into(),
            Property::UShort(value) => value.into(),
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            Property::Float(value) => value.into(),
            Property::Double(value) => value,
            _ => f64::NAN,
        });
        PropertyAccessResult::Set
    }
}

pub(super) fn read(source: impl BufRead, sink: &mut Sink) -> Result<(), Cause> {
    let (parser, mut reader) = (Parser::<Numbers>::new(), Reader::new(source));
    let header = parser.read_header(&mut reader).map_err(|error| format!("not a whole PLY file: {}", gist(&error)))?;
    let (mut source, mut line) = (reader.into_inner(), String::new());
    let mut next = |element: &ElementDef, index: usize| -> Result<Numbers, Cause> {
        let place = || format!("{} {index} of {}", element.name, element.count);
        if header.encoding == Encoding::Ascii {
            line.clear();
            while line.trim().is_empty() {
                if source.read_line(&mut line)? == 0 {
                    return Err(format!("the file is cut off at {}", place()).into());
                }
            }
        }
        let numbers = match header.encoding {
            Encoding::Ascii => parser.read_ascii_element(line.trim(), element),
            Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut source, element),
            Encoding::BinaryLittleEndian => parser.read_little_endian_element(&mut source, element),
        };
        Ok(numbers.map_err(|error| format!("the file is cut off or damaged at {}: {}", place(), gist(&error)))?)
    };

    for element in header.elements.values().filter(|element| !element.properties.is_empty()) {
        if !element.name.eq_ignore_ascii_case("vertex") {
            (0..element.count).try_for_each(|index| next(element, index).map(drop))?;
            continue;
        }
        let scalars = element.properties.values().map(|property| {
            Field::named(&property.name).filter(|_| matches!(property.data_type, PropertyType::Scalar(_)))
        });
        let layout = Layout::new(scalars.collect()).ok_or("the vertices have no x, y and z")?;
        for index in 0..element.count {
            let mut record = Record::default();
            layout.fields().zip(next(element, index)?.0).for_each(|(field, value)| record.set(field, value));
            layout.push(&record, sink)?;
        }
        return Ok(());
    }
    Err("the file has no vertices".into())
}

/// The library's message without the dump of its parser's state, or the whole of a long line.
fn gist(error: &impl ToString) -> String {
    let message = error.to_string();
    let words = message.split("\tError:").next().unwrap_or_default().split_whitespace();
    words.flat_map(|word| word.chars().chain([' '])).take(160).collect::<String>().trim_end().to_owned()
}
