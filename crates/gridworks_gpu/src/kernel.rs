use std::fmt::Write;

/// The invocations in every workgroup. WebGPU guarantees this many.
pub const GROUP_SIZE: u32 = 256;

/// One kernel, for every back end that has it.
///
/// Binding 0 (CUDA: the first argument) is the parameter struct, and the buffers follow in the order
/// given to [`Recorder::launch`](crate::Recorder::launch). A launch may start more workgroups than its
/// count needs, so a kernel checks its own bounds. Every loop in it must end.
#[derive(Clone, Copy, Debug)]
pub struct KernelSource {
    /// Such as `gridworks.flood.step`. The last part is the name of the entry point.
    pub label: &'static str,
    /// How many of a launch's items one workgroup takes.
    pub items_per_group: u32,
    /// Declared as `u32` constants ahead of the WGSL, so that each is written down once, in Rust.
    pub constants: &'static [(&'static str, u32)],
    /// Plain WGSL files, joined after `kernels/prelude.wgsl`.
    pub wgsl: &'static [&'static str],
    /// A PTX module that holds the entry point.
    pub ptx: Option<&'static str>,
}

impl KernelSource {
    /// A WGSL kernel with one invocation for each item.
    pub const fn new(
        label: &'static str,
        constants: &'static [(&'static str, u32)],
        wgsl: &'static [&'static str],
    ) -> Self {
        Self { label, items_per_group: GROUP_SIZE, constants, wgsl, ptx: None }
    }

    /// Sets [`Self::items_per_group`].
    pub const fn per_group(self, items_per_group: u32) -> Self {
        Self { items_per_group, ..self }
    }

    /// Adds the CUDA version.
    pub const fn with_ptx(self, ptx: &'static str) -> Self {
        Self { ptx: Some(ptx), ..self }
    }

    /// The name of the entry point.
    pub fn entry(&self) -> &'static str {
        self.label.rsplit('.').next().unwrap_or(self.label)
    }

    /// The whole WGSL module.
    pub fn module_text(&self) -> String {
        let own = [("GROUP_SIZE", GROUP_SIZE), ("ITEMS_PER_GROUP", self.items_per_group)];
        let mut text = String::new();
        for (name, value) in own.iter().chain(self.constants) {
            let _ = writeln!(text, "const {name}: u32 = {value}u;");
        }
        text + include_str!("kernels/prelude.wgsl") + &self.wgsl.concat()
    }
}

/// Pairs constants with their names, for [`KernelSource::constants`].
#[macro_export]
macro_rules! constants {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}
