use crate::MAX_BOXES;
use gridworks_gpu::GpuError;

/// Why the pairs could not be listed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum BroadphaseError {
    #[error("there are {count} boxes, and the limit is {MAX_BOXES}")]
    TooManyBoxes { count: usize },
    #[error("there are more than {limit} pairs; raise `max_pairs`")]
    TooManyPairs { limit: u32 },
    #[error(transparent)]
    Gpu(#[from] GpuError),
}
