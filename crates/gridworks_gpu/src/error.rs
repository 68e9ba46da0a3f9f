/// Why a device could not do what a job asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum GpuError {
    #[error("no {backend} device is available: {cause}")]
    NoDevice { backend: &'static str, cause: String },
    #[error("{label} needs {bytes} bytes, and one buffer on this device holds at most {limit}")]
    TooLarge { label: &'static str, bytes: u64, limit: u64 },
    #[error("the device has no room for the {bytes} bytes of {label}")]
    OutOfMemory { label: &'static str, bytes: u64 },
    #[error("{label} has no CUDA kernel; use the wgpu or the CPU back end")]
    NoCudaKernel { label: &'static str },
    #[error("{label} does not compile on this device: {cause}")]
    Compile { label: &'static str, cause: String },
    #[error("the device failed: {0}")]
    Driver(String),
}

impl GpuError {
    /// Whether the device has no room for the work, which the CPU may then do instead.
    pub fn is_too_small(&self) -> bool {
        matches!(self, Self::TooLarge { .. } | Self::OutOfMemory { .. })
    }
}
