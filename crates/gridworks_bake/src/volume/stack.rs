//! Stacks a recipe's layers on its grid, at a base height that lets their heights fit 16 bits.
//!
//! Start at [`Stack::new`].

use super::grid::Grid;
use super::layout::Layout;
use super::memory;
use super::placed_layer::PlacedLayer;
use super::recipe::VolumeRecipe;
use gridworks_formats::Cause;
use gridworks_volume::{HeightAt, HeightSpan, VolumeError, VolumeMaps};

/// A base height other than 0 is a multiple of this many voxels, and at least this far under the
/// lowest ground if there is room. Columns without a `bottom` reach down to it, so that there is
/// something to dig in.
const BASE_STEP: f64 = 256.0;

/// The layers of a world, in voxels.
pub(super) struct Stack {
    pub layers: Vec<VolumeMaps>,
    /// The height that those of the layers count from, in voxels.
    pub base_height: i32,
}

/// Why one layer could not be put on those below it.
struct JoinError {
    layer_index: usize,
    cause: VolumeError,
}

impl Stack {
    /// Samples the layers of `recipe` on `grid`. `held_bytes` is the memory that the maps of
    /// `layout` take already.
    pub fn new(
        recipe: &VolumeRecipe,
        layout: &Layout,
        grid: &Grid,
        held_bytes: u64,
    ) -> Result<Self, Cause> {
        let voxel_height = recipe.voxel_height_for(grid.voxel_size)?;
        let mut layers = Vec::new();
        for index in 0..recipe.layers.len() {
            let layer = PlacedLayer::new(recipe, index, layout, grid, voxel_height)
                .map_err(|cause| recipe.layer_error(index, cause))?;
            layers.push(layer);
        }

        check_memory(&layers, grid, held_bytes, recipe.memory_limit)?;
        for layer in &mut layers {
            layer.repair_heights(voxel_height);
        }

        // Most worlds fit as they are, and are spared the measuring.
        let mut joined = Self::join(recipe, &layers, grid, 0);
        if let Err(error) = &joined
            && matches!(error.cause, VolumeError::HeightOutOfRange { .. })
            && let Some(span) = height_span_of(&layers, grid)
        {
            let Some(base_height) = base_height_for(span) else {
                return Err(too_tall_error(recipe, span, voxel_height));
            };
            joined = Self::join(recipe, &layers, grid, base_height);
        }
        joined.map_err(|error| recipe.layer_error(error.layer_index, error.cause))
    }

    /// Puts each of the `placed` layers on those before it, with heights from `base_height`.
    fn join(
        recipe: &VolumeRecipe,
        placed: &[PlacedLayer],
        grid: &Grid,
        base_height: i32,
    ) -> Result<Self, JoinError> {
        let rules = recipe.rules();
        let mut layers = Vec::new();
        for (layer_index, layer) in placed.iter().enumerate() {
            match layer.maps(grid, base_height).join(&rules, &layers) {
                Ok(joined) => layers.push(joined),
                Err(cause) => return Err(JoinError { layer_index, cause }),
            }
        }
        Ok(Self {
            layers,
            base_height,
        })
    }
}

/// Checks that there is memory to repair and to join `layers`, on top of `held_bytes`.
fn check_memory(
    layers: &[PlacedLayer],
    grid: &Grid,
    held_bytes: u64,
    limit: Option<u64>,
) -> Result<(), Cause> {
    let mut more_bytes = 0;
    for (index, layer) in layers.iter().enumerate() {
        let is_on_another = index > 0;
        more_bytes += layer.bytes_to_repair();
        more_bytes += layer.maps(grid, 0).bytes_to_join(is_on_another);
    }

    if let Err(cause) = memory::check(held_bytes, more_bytes, limit) {
        let [width, depth] = grid.size;
        let message = format!(
            "{cause}; it is {width} x {depth} columns, and a larger `voxel_size` makes fewer"
        );
        return Err(message.into());
    }
    Ok(())
}

/// The lowest and the highest voxel of all `layers`, counted from 0.
fn height_span_of(layers: &[PlacedLayer], grid: &Grid) -> Option<HeightSpan> {
    let maps: Vec<_> = layers.iter().map(|layer| layer.maps(grid, 0)).collect();
    HeightSpan::of(&maps)
}

/// A base height, in voxels, from which all of `span` lies within 16 bits.
fn base_height_for(span: HeightSpan) -> Option<i32> {
    let under_all = ((span.lowest.height / BASE_STEP).floor() - 1.0) * BASE_STEP;
    // The heights are those of top faces, which lie one above their voxels.
    let lowest = span.lowest.height - 1.0;
    let highest = span.highest.height - 1.0;
    let halfway = lowest.midpoint(highest).ceil();

    for base in [under_all, halfway] {
        let fits_below = lowest - base >= f64::from(i16::MIN);
        let fits_above = highest - base <= f64::from(i16::MAX);
        if fits_below && fits_above && base.abs() <= f64::from(i32::MAX) {
            return Some(base as i32);
        }
    }
    None
}

fn too_tall_error(recipe: &VolumeRecipe, span: HeightSpan, voxel_height: f64) -> Cause {
    let lowest = describe_height(recipe, span.lowest, voxel_height);
    let highest = describe_height(recipe, span.highest, voxel_height);
    let message = format!(
        "the heights run from {lowest}, to {highest}, and a world is at most 65536 voxels tall; \
         change `voxel_height`, `bottom` or `height_scale`, or name a filler in `no_data`"
    );
    message.into()
}

/// A height in world units and where it was found, for messages.
fn describe_height(recipe: &VolumeRecipe, found: HeightAt, voxel_height: f64) -> String {
    let height = (found.height * voxel_height) as f32;
    let layer = recipe.describe_layer(found.layer);
    format!("{height:?} at {:?} in {layer}", found.texel)
}
