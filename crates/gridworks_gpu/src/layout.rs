//! Checks, without a GPU, that a Rust struct and its WGSL twin agree.

use crate::KernelSource;
use wgpu::naga;

/// A struct's size, and the name and offset of each field.
#[derive(Debug, PartialEq)]
pub struct Layout {
    /// The size, padding included.
    pub bytes: usize,
    /// In the order of declaration.
    pub fields: Vec<(String, usize)>,
}

/// The layout that naga gives the struct `name` in a kernel.
///
/// # Panics
/// If the kernel does not parse or has no such struct. This is for tests.
pub fn wgsl_layout(source: &KernelSource, name: &str) -> Layout {
    let text = source.module_text();
    let module = naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
    let Some(naga::TypeInner::Struct { members, span }) = found.map(|(_, ty)| &ty.inner) else {
        panic!("{} has no struct {name}", source.label);
    };
    let fields = members.iter().map(|member| (member.name.clone().unwrap_or_default(), member.offset as usize));
    Layout { bytes: *span as usize, fields: fields.collect() }
}

/// Asserts that a struct has the same size, fields and offsets in Rust and in a kernel's WGSL.
#[macro_export]
macro_rules! assert_layout {
    ($source:expr, $name:ident { $($field:ident),* $(,)? }) => {
        assert_eq!(
            $crate::layout::wgsl_layout(&$source, stringify!($name)),
            $crate::layout::Layout {
                bytes: size_of::<$name>(),
                fields: vec![$((stringify!($field).to_owned(), std::mem::offset_of!($name, $field))),*],
            }
        )
    };
}
