use crate::{MAX_LABEL, MAX_SIDE};
use gridworks_gpu::GpuError;

/// Why a field could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum FloodError {
    #[error("the field is {width} x {height}, and each side must be from 1 to {MAX_SIDE}")]
    BadSize { width: u32, height: u32 },
    #[error("site {index} is at {texel:?}, outside the field of {size:?}")]
    SiteOutside { index: usize, texel: [u32; 2], size: [u32; 2] },
    #[error("site {index} has label {label}, and the highest is {MAX_LABEL}")]
    LabelTooHigh { index: usize, label: u32 },
    #[error(transparent)]
    Gpu(#[from] GpuError),
}
