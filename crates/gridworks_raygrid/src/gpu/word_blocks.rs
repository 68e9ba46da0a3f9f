//! The surfaces and images that lie among the grids in a pool's words: [`WordBlock`].
//!
//! `kernels/surface.wgsl` and `kernels/holes.wgsl` read them.

use gridworks_core::{AlphaImage, MeshSurface};
use std::any::Any;
use std::sync::{Arc, Weak};

/// A vertex has its normal, its two sets of coordinates, and its alpha.
pub(super) const WORDS_PER_VERTEX: usize = 8;

/// Shared data that a GPU reads as words.
#[derive(Clone, Copy)]
pub(super) enum WordBlock<'a> {
    /// For each corner of each triangle the index of its vertex's first word, then the vertices.
    Surface(&'a Arc<MeshSurface>),
    /// Four texels in each word, the first one lowest.
    Image(&'a Arc<AlphaImage>),
}

impl WordBlock<'_> {
    /// Tells blocks apart.
    pub fn address(self) -> usize {
        match self {
            Self::Surface(surface) => Arc::as_ptr(surface).addr(),
            Self::Image(image) => Arc::as_ptr(image).addr(),
        }
    }

    /// What keeps the block's address from being used again.
    pub fn allocation(self) -> Weak<dyn Any + Send + Sync> {
        match self {
            Self::Surface(surface) => Arc::<MeshSurface>::downgrade(surface),
            Self::Image(image) => Arc::<AlphaImage>::downgrade(image),
        }
    }

    pub fn word_count(self) -> usize {
        match self {
            Self::Surface(surface) => {
                let vertex_count = surface.attributes().vertex_count();
                3 * surface.triangle_count() + WORDS_PER_VERTEX * vertex_count
            }
            Self::Image(image) => image.alphas().len().div_ceil(size_of::<u32>()),
        }
    }

    /// The block's words, as they must be when the first has the index `start`.
    pub fn words_at(self, start: usize) -> Vec<u32> {
        match self {
            Self::Surface(surface) => surface_words(surface, start),
            Self::Image(image) => bytemuck::pod_collect_to_vec(image.alphas()),
        }
    }
}

fn surface_words(surface: &MeshSurface, start: usize) -> Vec<u32> {
    let corners = surface.indices().as_flattened();
    let attributes = surface.attributes();
    let vertex_count = attributes.vertex_count();

    let mut words = Vec::with_capacity(corners.len() + WORDS_PER_VERTEX * vertex_count);
    let first_vertex_word = start + corners.len();
    for &vertex in corners {
        words.push((first_vertex_word + WORDS_PER_VERTEX * vertex as usize) as u32);
    }

    for vertex in 0..vertex_count {
        let normal = attributes.normals.get(vertex).copied().unwrap_or_default();
        words.extend(normal.to_array().map(f32::to_bits));
        for uvs in &attributes.uvs {
            let uv = uvs.get(vertex).copied().unwrap_or_default();
            words.extend(uv.to_array().map(f32::to_bits));
        }
        words.push(attributes.alphas.get(vertex).unwrap_or(&1.0).to_bits());
    }
    words
}
