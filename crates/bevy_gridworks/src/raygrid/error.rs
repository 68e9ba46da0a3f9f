//! The faults that the plugin finds in a game's targets and rays.

use bevy::mesh::PrimitiveTopology;
use bevy::render::render_resource::TextureFormat;
use gridworks_core::MeshError;
use gridworks_raygrid::RayGridError;

/// Why an entity is not hit, or why one of its rays hits nothing. All other hits are still right.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RayCastError {
    /// The target's transform cannot be inverted, or takes it too far from the origin.
    #[error("its transform is not finite or has a scale of 0, so no ray hits it")]
    InvalidTransform,
    /// The entity's `RayBatch` has a ray that cannot be cast.
    #[error("ray {index}: {cause}")]
    InvalidRay {
        /// The index of the first such ray in the batch.
        index: usize,
        /// What is wrong with that ray.
        #[source]
        cause: RayGridError,
    },
    /// The entity's `ShapeBatch` has a query that cannot be answered.
    #[error("query {index}: {cause}")]
    InvalidShapeQuery {
        /// The index of the first such query in the batch.
        index: usize,
        /// What is wrong with that query.
        #[source]
        cause: RayGridError,
    },
    /// The vertices of the entity's mesh have moved to the render world.
    #[error("its mesh has no data in the main world; keep `RenderAssetUsages::MAIN_WORLD`")]
    MeshNotInMainWorld,
    /// The entity's mesh has no positions, or has them in another format.
    #[error("its mesh has no positions in `Float32x3`")]
    MeshWithoutPositions,
    /// The entity's mesh is made of points or lines.
    #[error("its mesh is a {topology:?}, and rays meet only triangles")]
    MeshWithoutTriangles {
        /// What the mesh is made of.
        topology: PrimitiveTopology,
    },
    /// The entity's joints, morph weights or transform are not finite or go too far, or its skin
    /// has too few joints.
    #[error("no ray hits it: {0}")]
    InvalidPose(#[source] RayGridError),
    /// A joint of the entity's `SkinnedMesh` is despawned or disabled, or has no transform.
    #[error("joint {index} of its skin is gone or has no `GlobalTransform`, so no ray hits it")]
    MissingJoint {
        /// The index of the first such joint.
        index: usize,
    },
    /// The inverse bind poses of the entity's `SkinnedMesh` are not among the assets.
    #[error("the inverse bind poses of its skin are not loaded, so no ray hits it")]
    MissingBindPoses,
    /// A cast outside the render graph has met a `BufferRayTarget` that was not read back lately.
    #[error(
        "a cast has met a copy of its triangles that is {age} frames old; for casts that come now \
         and then, set `ReadBack::Always`"
    )]
    OldTriangles {
        /// How many frames ago the buffers held the triangles that were met.
        age: u32,
    },
    /// The entity's mesh has a vertex that is not finite, or an index that names no vertex.
    #[error("its mesh: {0}")]
    InvalidMesh(#[source] MeshError),
    /// The entity's mesh is beyond the limits of a grid, or has a bad skin or morph target.
    #[error("its mesh: {0}")]
    GridNotBuilt(#[source] RayGridError),
    /// The texture of the entity's alpha-masked material has moved to the render world.
    #[error(
        "rays do not pass through its holes, since their image has no data in the main world; keep \
         `RenderAssetUsages::MAIN_WORLD`"
    )]
    ImageNotInMainWorld,
    /// The texture of the entity's alpha-masked material is compressed, or of a rare format.
    #[error(
        "rays do not pass through its holes, since their image is {format:?}; give it a \
         `RayMaterial` with a plain image"
    )]
    UnreadableImage {
        /// The format of the image.
        format: TextureFormat,
    },
    /// The texture of the entity's alpha-masked material is too large, or is cut off.
    #[error("rays do not pass through its holes: {0}")]
    InvalidImage(#[source] MeshError),
    /// The texture of an alpha-masked material could not be read when its scene was baked.
    #[error("{file_name}: rays do not pass through the holes of material {material}: {cause}")]
    BakedWithoutHoles {
        /// The name of the glTF file.
        file_name: String,
        /// The index of the material in that file.
        material: usize,
        /// What was wrong with the texture.
        cause: String,
    },
    /// The entity asks for `RayNodes::Spawned`, and its mesh is in map coordinates.
    #[error("its mesh is in map coordinates, which are too large for the transforms of nodes")]
    SurveyedNodes,
}
