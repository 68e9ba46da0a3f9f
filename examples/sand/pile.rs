//! The buffers of the sand, and its index of neighbours. `assets/sand/grain.wgsl` has their items.
//!
//! Lengths are in grains' diameters.

use super::common::bodies::zeroed_buffer;
use bevy::prelude::*;
use bevy::render::extract_resource::ExtractResource;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::storage::ShaderBuffer;
use bevy_gridworks::prelude::*;
use bytemuck::{Pod, Zeroable};

/// A grain starts with its position.
const GRAIN_BYTES: u32 = 32;
/// A grain has this many places for contacts, each with a partner and a spring.
const PLACE_COUNT: u32 = 16;
const PARTNER_BYTES: u32 = 4;
const SPRING_BYTES: u32 = 8;

/// Grains this near are partners. What exceeds 1 is a margin for their moves until the next search.
const REACH: f32 = 1.3;

/// What the GPU measures in each frame. Only the figures wait for it to be read back.
#[repr(C)]
#[derive(Resource, Clone, Copy, Default, Pod, Zeroable)]
pub struct Gauges {
    /// How many grains have been poured.
    pub count: u32,
    pub moving_count: u32,
    /// Between any two grains, or a grain and the ground.
    pub deepest_overlap: f32,
    /// The top of the highest grain that rests.
    pub pile_height: f32,
}

#[derive(Resource, ExtractResource, Clone)]
pub struct Pile {
    /// How many grains there will be.
    pub capacity: u32,
    /// Each pass reads one and writes the other. Between frames, the grains are in the first.
    pub grains: [Handle<ShaderBuffer>; 2],
    /// Each search carries the springs from one over to the other.
    pub springs: [Handle<ShaderBuffer>; 2],
    pub partners: Handle<ShaderBuffer>,
    pub gauges: Handle<ShaderBuffer>,
    /// The entity with the [`BufferNeighbours`].
    pub index: Entity,
}

impl Pile {
    pub fn spawn(
        commands: &mut Commands,
        buffers: &mut Assets<ShaderBuffer>,
        capacity: u32,
    ) -> Self {
        let gauges = buffers.add(zeroed_buffer(1, size_of::<Gauges>() as u32));
        commands.init_resource::<Gauges>();
        commands
            .spawn(Readback::buffer(gauges.clone()))
            .observe(keep_gauges);

        let mut add_buffer = |item_bytes| buffers.add(zeroed_buffer(capacity, item_bytes));
        let grains = [GRAIN_BYTES; 2].map(&mut add_buffer);
        let positions = GpuSlice::new(grains[0].clone())
            .with_stride(GRAIN_BYTES)
            .with_count(GpuCount::stored(gauges.clone(), 0));
        let index = BufferNeighbours::new(positions).with_grid(REACH);
        Self {
            capacity,
            grains,
            springs: [PLACE_COUNT * SPRING_BYTES; 2].map(&mut add_buffer),
            partners: add_buffer(PLACE_COUNT * PARTNER_BYTES),
            gauges,
            index: commands.spawn(index).id(),
        }
    }

    /// The size of the scene, against that for a million grains.
    pub fn scale(&self) -> f32 {
        (self.capacity as f32 / 1e6).cbrt()
    }
}

fn keep_gauges(readback: On<ReadbackComplete>, mut gauges: ResMut<Gauges>) {
    *gauges = bytemuck::pod_read_unaligned(&readback.data);
}
