//! A crowd whose instances have owners, sections and holes, and a plain search for its hits.

use crate::shapes::{Choices, ball, crowd, grid_of, random_point};
use glam::{Affine2, Vec2, Vec3};
use gridworks_core::random::Stream;
use gridworks_core::{
    AlphaImage, AlphaMask, AlphaTexture, MeshSurface, TriangleMesh, UvSet, VertexAttributes, Wrap,
};
use gridworks_raygrid::{
    ALL_LAYERS, BackFaces, CastFilter, Hierarchy, Hit, Instance, NO_OWNER, ParentLink, Ray,
    RayFilter, Scene, Section, Sections, Sides,
};
use std::sync::Arc;

/// Owners below this form a binary tree, and any other stands alone.
const FAMILY_SIZE: u32 = 15;
const OWNER_COUNT: usize = 20;

pub struct DressedCrowd {
    pub scene: Scene,
    pub rays: Vec<Ray>,
    pub filters: Vec<RayFilter>,
    /// The same meshes in the same places, with nothing else.
    bare_scene: Scene,
}

impl DressedCrowd {
    pub fn new(instance_count: u32, ray_count: u32) -> Self {
        let (scene, rays) = crowd(instance_count, ray_count);
        let mut instances = scene.instances().to_vec();
        // This has triangles enough for the marks of its sections to fill several rows on a GPU.
        let fine_ball = grid_of(&ball(2));
        for instance in instances.iter_mut().step_by(3) {
            instance.grid = fine_ball.clone();
        }

        let bare_scene = Scene::new(instances.clone()).unwrap();
        for (index, instance) in (0..).zip(&mut instances) {
            dress(instance, index);
        }

        Self {
            scene: family_scene(instances),
            rays,
            filters: (0..ray_count).map(random_filter).collect(),
            bare_scene,
        }
    }

    /// Every hit of a ray, nearest first, picked from those of the bare meshes.
    pub fn expected_hits(&self, ray: &Ray, filter: CastFilter) -> Vec<Hit> {
        let mut hits = self.bare_scene.cast_all(ray, ALL_LAYERS, |_| true).unwrap();
        hits.retain(|hit| {
            let instance = &self.scene.instances()[hit.instance as usize];
            counts_as_hit(instance, hit, ray, filter)
        });
        hits
    }
}

/// A scene with the crowd's hierarchy of owners.
pub fn family_scene(instances: Vec<Instance>) -> Scene {
    let links = (1..FAMILY_SIZE).map(|child| ParentLink {
        parent: parent_of(child).unwrap(),
        child,
    });
    let hierarchy = Hierarchy::new(links.collect()).unwrap();
    Scene::with_hierarchy(instances, Arc::new(hierarchy)).unwrap()
}

fn counts_as_hit(instance: &Instance, hit: &Hit, ray: &Ray, filter: CastFilter) -> bool {
    let sections = instance.sections.iter().flat_map(|all| all.list());
    let section = sections
        .rev()
        .find(|section| section.first_triangle <= hit.triangle)
        .cloned()
        .unwrap_or_default();

    let is_back = hit.normal.dot(ray.direction) > 0.0;
    let is_side_hit = match (filter.back_faces, section.sides) {
        (BackFaces::Hit, _) | (BackFaces::AsDrawn, Sides::Both) => true,
        (BackFaces::Cull, _) | (BackFaces::AsDrawn, Sides::Front) => !is_back,
        (BackFaces::AsDrawn, Sides::Back) => is_back,
    };
    let surface = instance.surface.as_deref();
    let is_hole = section
        .mask
        .is_some_and(|mask| mask.is_hole(surface, hit.triangle, hit.barycentrics));

    instance.layers & filter.layers != 0
        && section.layers & filter.layers != 0
        && !descends_from(instance.owner, filter.ignored)
        && !descends_from(section.owner, filter.ignored)
        && is_side_hit
        && !is_hole
}

fn parent_of(owner: u32) -> Option<u32> {
    (1..FAMILY_SIZE).contains(&owner).then(|| (owner - 1) / 2)
}

fn descends_from(owner: u32, ancestor: u32) -> bool {
    let mut lineage = std::iter::successors(Some(owner), |&owner| parent_of(owner));
    ancestor != NO_OWNER && lineage.any(|owner| owner == ancestor)
}

fn random_owner(choices: Choices) -> u32 {
    if choices.one_in(0, 4) {
        return NO_OWNER;
    }
    choices.index(1, OWNER_COUNT) as u32
}

fn random_filter(item: u32) -> RayFilter {
    let stream = Stream(20);
    let choices = Choices { stream, item };
    RayFilter {
        layers: choices.one_of(2, &[ALL_LAYERS, ALL_LAYERS, 0b011, 0b110]),
        ignored: random_owner(choices),
    }
}

fn dress(instance: &mut Instance, item: u32) {
    let stream = Stream(21);
    let choices = Choices { stream, item };
    instance.owner = random_owner(choices);
    if choices.one_in(2, 5) {
        return;
    }
    if !choices.one_in(3, 5) {
        instance.surface = Some(Arc::new(random_surface(instance.grid.mesh())));
    }

    let mut sections = Vec::new();
    let mut first_triangle = 0;
    while first_triangle <= instance.triangle_count() as u32 {
        let item = 1000 * item + first_triangle;
        let stream = Stream(22);
        let choices = Choices { stream, item };
        sections.push(random_section(choices, first_triangle));
        first_triangle += choices.one_of(7, &[1, 2, 5, 11]);
    }
    instance.sections = Some(Arc::new(Sections::new(sections).unwrap()));
}

fn random_section(choices: Choices, first_triangle: u32) -> Section {
    let mask = choices.one_in(2, 2).then(|| random_mask(choices.item));
    Section {
        first_triangle,
        layers: choices.one_of(3, &[ALL_LAYERS, ALL_LAYERS, 0b101, 0]),
        owner: random_owner(choices),
        sides: choices.one_of(4, &[Sides::Both, Sides::Front, Sides::Back]),
        mask: mask.map(Arc::new),
        material: first_triangle,
    }
}

fn random_mask(item: u32) -> AlphaMask {
    let stream = Stream(23);
    let choices = Choices { stream, item };
    let alphas = (0..15).map(|texel| Stream(24).bits(15 * item + texel) as u8);
    let wraps = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
    let texture = AlphaTexture {
        image: Arc::new(AlphaImage::new(5, 3, alphas.collect()).unwrap()),
        uv_set: choices.one_of(0, &[UvSet::First, UvSet::Second]),
        uv_transform: Affine2::from_scale_angle_translation(
            Vec2::new(2.0, 1.0),
            0.3,
            Vec2::ONE / 3.0,
        ),
        wrap: [choices.one_of(1, &wraps), choices.one_of(2, &wraps)],
        is_nearest: choices.one_in(3, 3),
    };
    AlphaMask {
        cutoff: 0.4,
        factor: choices.one_of(4, &[1.0, 0.6]),
        texture: (!choices.one_in(5, 6)).then_some(texture),
    }
}

fn random_surface(mesh: &TriangleMesh) -> MeshSurface {
    let mut attributes = VertexAttributes::default();
    for (vertex, &position) in (0..).zip(mesh.positions()) {
        let point = random_point(Stream(25), vertex);
        attributes.normals.push(position + 0.1 * Vec3::ONE);
        attributes.uvs[0].push(position.truncate());
        attributes.uvs[1].push(point.truncate());
        attributes.alphas.push(0.8 + 0.2 * point.z);
    }
    MeshSurface::new(mesh.indices().to_vec(), attributes).unwrap()
}
