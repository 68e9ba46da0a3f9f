//! Draws octrees, through wgpu.
//!
//! [`select`] chooses what to draw by screen-space error. A [`Canvas`] then splats those samples in
//! a compute pass, keeping the nearest in each pixel with an atomic (Schütz, Kerbl and Wimmer,
//! "Software Rasterization of 2 Billion Points in Real Time", 2022), and resolves them into the
//! caller's colour and depth targets. Depth is reversed, as in Bevy: 1 is near.
//!
//! What is drawn is a [`ResidentOctree`]. A [`StreamedOctree`] keeps one of only the nodes in use,
//! and a [`Picker`] finds the point under a ray. The [`Unbuilt`] points of a live cloud are drawn
//! beside its octree, as flat lists.

mod batch;
mod canvas;
mod paint;
mod pick;
mod pipelines;
mod placed;
mod resident;
mod select;
mod settings;
mod shaders;
mod stream;
mod unbuilt;
mod unbuilt_draws;
mod view;

pub use batch::Batch;
pub use canvas::Canvas;
pub use paint::{Coloring, Paint};
pub use pick::{PickRay, PickStep, Picked, Picker};
pub use pipelines::{Pipelines, Resolver, Target};
pub use placed::Placed;
pub use resident::ResidentOctree;
pub use select::select;
pub use settings::DrawSettings;
pub use stream::{Child, Content, Load, StreamedOctree};
pub(crate) use unbuilt::Positions;
pub use unbuilt::Unbuilt;
pub use view::{Placement, View};
