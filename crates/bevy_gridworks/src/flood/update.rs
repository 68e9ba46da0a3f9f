//! The main world's part: checks sites, and keeps the images at the right size.

use super::{DistanceField, DistanceFieldImages, DistanceFieldValues, FieldSite, FieldSites, FloodSettings};
use crate::Job;
use crate::shared::{Mailbox, Renderer, Reports};
use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageSampler, ToExtents};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureUsages};
use gridworks_flood::{FieldImages, FloodMode, Site, Sites, flood};
use gridworks_formats::Cause;

/// A flood for the render graph.
pub(super) struct Request {
    pub entity: Entity,
    pub sites: Sites,
    pub mode: FloodMode,
    pub images: DistanceFieldImages,
}

impl DistanceFieldImages {
    pub(super) fn ids(&self) -> [AssetId<Image>; 3] {
        [self.site.id(), self.label.id(), self.distance.id()]
    }
}

pub(super) fn update_fields(
    mut commands: Commands,
    fields: Query<(Entity, Ref<DistanceField>, Option<&DistanceFieldImages>)>,
    mut image_events: MessageReader<AssetEvent<Image>>,
    mut images: Option<ResMut<Assets<Image>>>,
    settings: Res<FloodSettings>,
    renderer: Renderer,
    outbox: Res<Mailbox<Request>>,
    reports: Res<Reports>,
) {
    let changed_id = |event: &AssetEvent<Image>| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
        _ => None,
    };
    let changed_images: HashSet<_> = image_events.read().filter_map(changed_id).collect();
    for (entity, field, outputs) in &fields {
        let mask_changed = matches!(&field.sites, FieldSites::Mask(mask) if changed_images.contains(&mask.id()));
        if !(field.is_changed() || mask_changed || settings.is_changed()) {
            continue;
        }
        let sites = checked_sites(&field.sites, images.as_deref(), renderer.max_texture_side());
        let Some(Some(sites)) = reports.check(Job::Flood, entity, sites) else { continue };
        let field_on_cpu =
            (!renderer.takes(settings.run_on)).then(|| reports.timed(Job::Flood, || flood(&sites, field.mode)));

        if let Some(images) = images.as_deref_mut() {
            let size = UVec2::from(sites.size());
            let own = outputs.filter(|own| own.ids().iter().all(|&id| id != AssetId::default())).cloned();
            let own = own.unwrap_or_else(|| {
                let [site, label, distance] = [(); 3].map(|()| images.reserve_handle());
                DistanceFieldImages { site, label, distance }
            });
            let is_resized = images.get(&own.site).is_none_or(|image| image.size() != size);
            if is_resized || field_on_cpu.is_some() {
                write_images(images, &own, size, field_on_cpu.as_ref().map(|field| field.to_images()));
            }
            if is_resized {
                commands.entity(entity).try_insert(own.clone());
            }
            if field_on_cpu.is_none() {
                outbox.post(Request { entity, sites, mode: field.mode, images: own });
            }
        }
        match field_on_cpu {
            Some(values) => commands.entity(entity).try_insert(DistanceFieldValues(values)),
            None => commands.entity(entity).try_remove::<DistanceFieldValues>(),
        };
    }
}

/// `None` while the mask is loading.
fn checked_sites(sites: &FieldSites, images: Option<&Assets<Image>>, max_side: u32) -> Result<Option<Sites>, Cause> {
    let sites = match sites {
        FieldSites::Points { size, points } => {
            let site = |(index, point): (usize, &FieldSite)| {
                let inside = point.position.cmpge(Vec2::ZERO).all() && point.position.cmplt(size.as_vec2()).all();
                let fault =
                    || format!("site {index} is not finite, or is outside the field of {} x {}", size.x, size.y);
                inside.then(|| Site { texel: point.position.as_uvec2().into(), label: point.label }).ok_or_else(fault)
            };
            Sites::from_points((*size).into(), points.iter().enumerate().map(site).collect::<Result<_, _>>()?)?
        }
        FieldSites::Mask(mask) => {
            let Some(mask) = images.and_then(|images| images.get(mask)) else { return Ok(None) };
            mask.get_color_at(0, 0).map_err(|error| format!("the mask cannot be read: {error}"))?;
            let is_set = |color| match color {
                Color::Srgba(stored) => stored.red > 0.5,
                stored => LinearRgba::from(stored).red > 0.5,
            };
            Sites::from_mask(mask.size().into(), |x, y| mask.get_color_at(x, y).is_ok_and(is_set).then_some(0))?
        }
    };
    let [width, height] = sites.size();
    if width.max(height) > max_side {
        return Err(format!("the field is {width} x {height}, and this device's images end at {max_side}").into());
    }
    Ok(Some(sites))
}

/// Without `samples`, the images are left for the GPU to fill.
fn write_images(
    images: &mut Assets<Image>,
    own: &DistanceFieldImages,
    size: UVec2,
    samples: Option<FieldImages<Vec<f32>>>,
) {
    let formats = <[_; 3]>::from(FieldImages::FORMATS);
    let samples = samples.map_or([None, None, None], |samples| <[_; 3]>::from(samples).map(Some));
    for ((id, format), samples) in own.ids().into_iter().zip(formats).zip(samples) {
        let mut image = Image::new_uninit(size.to_extents(), TextureDimension::D2, format, RenderAssetUsages::all());
        image.texture_descriptor.usage |= TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
        image.sampler = ImageSampler::nearest();
        image.data = samples.map(|samples| bytemuck::cast_slice(&samples).to_vec());
        // The handle is held, so its id is valid.
        let _ = images.insert(id, image);
    }
}
