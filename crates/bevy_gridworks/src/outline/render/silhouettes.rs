//! Draws parts into the mask. Start at [`SilhouettePass::draw`].

use super::parts::{Geometry, Part};
use super::pipelines::{PipelineKey, Pipelines, buffer_entry};
use crate::core::compiling::CompileMode;
use crate::core::reports::Reports;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::mesh::allocator::MeshAllocator;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::texture::GpuImage;
use std::ops::Range;
use wgpu::{BindGroupEntry, BindingResource};

/// A sprite is a strip of two triangles.
const SPRITE_VERTICES: Range<u32> = 0..4;

/// The meshes and images that Bevy has put on the GPU.
#[derive(SystemParam)]
pub(super) struct GpuAssets<'w> {
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    allocator: Res<'w, MeshAllocator>,
    images: Res<'w, RenderAssets<GpuImage>>,
}

/// A render pass on the mask, with what its draws need.
pub(super) struct SilhouettePass<'a> {
    pub pass: wgpu::RenderPass<'a>,
    pub pipelines: &'a mut Pipelines,
    pub assets: &'a GpuAssets<'a>,
    pub reports: &'a Reports,
    pub compile_mode: CompileMode,
    /// A `PartInstance` for each part that is drawn.
    pub instances: &'a wgpu::Buffer,
    pub joints: &'a wgpu::Buffer,
}

impl SilhouettePass<'_> {
    /// Draws `parts`, and ends the pass. A part that is not on the GPU yet is left out.
    pub fn draw(mut self, parts: &[&Part]) {
        for (number, part) in (0..).zip(parts) {
            let instance = number..number + 1;
            match part.figure.geometry {
                Geometry::RigidMesh { mesh } => self.draw_mesh(mesh, false, instance),
                Geometry::SkinnedMesh { mesh, .. } => self.draw_mesh(mesh, true, instance),
                Geometry::Sprite { image, .. } => self.draw_sprite(image, instance),
            }
        }
    }

    fn draw_sprite(&mut self, id: AssetId<Image>, instance: Range<u32>) {
        let Some(image) = self.assets.images.get(id) else {
            return;
        };
        let Some(pipeline) =
            self.pipelines
                .get(PipelineKey::Sprite, self.compile_mode, self.reports)
        else {
            return;
        };
        let entries = [
            buffer_entry(0, self.instances),
            BindGroupEntry {
                binding: 2,
                resource: BindingResource::TextureView(&image.texture_view),
            },
            BindGroupEntry {
                binding: 3,
                resource: BindingResource::Sampler(&image.sampler),
            },
        ];
        pipeline.bind(&mut self.pass, &entries);
        self.pass.draw(SPRITE_VERTICES, instance);
    }

    fn draw_mesh(&mut self, id: AssetId<Mesh>, is_skinned: bool, instance: Range<u32>) {
        let Some(mesh) = self.assets.meshes.get(id) else {
            return;
        };
        let Some(vertices) = self.assets.allocator.mesh_vertex_slice(&id) else {
            return;
        };
        let Some(pipeline) =
            self.pipelines
                .get(mesh_key(mesh, is_skinned), self.compile_mode, self.reports)
        else {
            return;
        };

        let instances = buffer_entry(0, self.instances);
        if is_skinned {
            pipeline.bind(&mut self.pass, &[instances, buffer_entry(1, self.joints)]);
        } else {
            pipeline.bind(&mut self.pass, &[instances]);
        }
        self.pass.set_vertex_buffer(0, *vertices.buffer.slice(..));

        let first_vertex = vertices.range.start;
        match mesh.buffer_info {
            RenderMeshBufferInfo::NonIndexed => {
                let vertex_range = first_vertex..first_vertex + mesh.vertex_count;
                self.pass.draw(vertex_range, instance);
            }
            RenderMeshBufferInfo::Indexed {
                count,
                index_format,
            } => {
                let Some(indices) = self.assets.allocator.mesh_index_slice(&id) else {
                    return;
                };
                let index_range = indices.range.start..indices.range.start + count;
                self.pass
                    .set_index_buffer(*indices.buffer.slice(..), index_format);
                self.pass
                    .draw_indexed(index_range, first_vertex as i32, instance);
            }
        }
    }
}

fn mesh_key(mesh: &RenderMesh, is_skinned: bool) -> PipelineKey {
    let mut primitive = wgpu::PrimitiveState {
        topology: mesh.primitive_topology(),
        ..default()
    };
    if primitive.topology.is_strip() {
        primitive.strip_index_format = mesh.index_format();
    }
    PipelineKey::Mesh {
        layout: mesh.layout.clone(),
        primitive,
        is_skinned,
    }
}
