//! The macros that describe kernels and check their structs. They expand to calls of the public
//! API, since they are mostly used in other crates.

/// Builds a WGSL file into the program, by its path from the calling crate's `src` folder.
///
/// A debug build also notes where the file is, so that it can reload an edit.
#[macro_export]
macro_rules! wgsl_file {
    ($path:expr) => {{
        const TEXT: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $path));
        if cfg!(debug_assertions) {
            $crate::WgslFile::watched(TEXT, concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $path))
        } else {
            $crate::WgslFile::from_text(TEXT)
        }
    }};
}

/// Pairs constants with their names, for
/// [`KernelSource::constants`](crate::KernelSource::constants).
#[macro_export]
macro_rules! constants {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}

/// Asserts that a struct that derives `ShaderType` has the same size, fields and offsets in Rust
/// and in a kernel's WGSL. List every field, in order.
#[cfg(feature = "testing")]
#[macro_export]
macro_rules! assert_uniform_layout {
    ($source:expr, $name:ident { $($field:ident),* $(,)? }) => {{
        // rustc lays the struct out as it likes, so the order of the fields comes from `Debug`.
        let value: $name = Default::default();
        let field_names = [$(stringify!($field)),*];
        $crate::testing::layout::assert_field_order(&value, &field_names);
        $crate::testing::layout::assert_uniform::<$name, _>(
            &$source,
            stringify!($name),
            field_names,
        );
    }};
}

/// Asserts that a `Pod` struct has the same size, fields and offsets in Rust and in a kernel's
/// WGSL. List every field, in order.
#[cfg(feature = "testing")]
#[macro_export]
macro_rules! assert_layout {
    ($source:expr, $name:ident { $($field:ident),* $(,)? }) => {{
        let rust = $crate::testing::layout::Layout {
            bytes: size_of::<$name>(),
            fields: vec![$((stringify!($field).to_owned(), std::mem::offset_of!($name, $field))),*],
        };
        assert_eq!($crate::testing::layout::wgsl_layout(&$source, stringify!($name)), rust);
    }};
}

/// Joins two constant lists into one, such as a crate's WGSL files and those of one variant.
#[macro_export]
macro_rules! joined {
    ($first:expr, $second:expr) => {
        &$crate::join_lists::<_, { $first.len() + $second.len() }>($first, $second)
    };
}
