//! Sets of points that are hard for one method or another, and their neighbours by brute force.

use glam::Vec3;
use gridworks_broadphase::neighbours::{MAX_COORDINATE, Neighbour, NeighbourIndex, NeighbourQuery};
use gridworks_core::random::Stream;

/// Points and their layers.
pub struct Scene {
    pub name: &'static str,
    pub positions: Vec<Vec3>,
    pub layers: Option<Vec<u32>>,
    /// A radius within which most points have a few others.
    pub radius: f32,
}

impl Scene {
    pub fn new(name: &'static str, radius: f32, positions: Vec<Vec3>) -> Self {
        Self {
            name,
            positions,
            layers: None,
            radius,
        }
    }

    pub fn index(&self) -> NeighbourIndex {
        let mut index = NeighbourIndex::default();
        let layers = self.layers.as_deref();
        index.build(&self.positions, layers).unwrap();
        index
    }

    /// The layers of a point, which are none if it is not valid.
    pub fn layers_of(&self, index: usize) -> u32 {
        let position = self.positions[index];
        if !position.is_finite() || position.abs().max_element() > MAX_COORDINATE {
            return 0;
        }
        self.layers.as_ref().map_or(1, |layers| layers[index])
    }

    /// All points that `query` finds but for `excluded`, nearest first.
    pub fn brute_force(&self, query: NeighbourQuery, excluded: u32) -> Vec<Neighbour> {
        let mut neighbours = Vec::new();
        for (index, position) in (0..).zip(&self.positions) {
            let [x, y, z] = (*position - query.position).to_array();
            let distance_squared = (x * x + y * y) + z * z;
            let is_wanted = self.layers_of(index as usize) & query.mask != 0 && index != excluded;
            if is_wanted && distance_squared <= query.radius * query.radius {
                neighbours.push(Neighbour {
                    index,
                    distance_squared,
                });
            }
        }
        // The sort is stable, so ties stay in the order of their indices.
        neighbours.sort_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
        neighbours
    }
}

/// Points that fill the cube from -1 to 1.
pub fn scatter(seed: u64, count: u32) -> impl Iterator<Item = Vec3> {
    let coordinate = move |index| 2.0 * Stream(seed).unit(index) as f32 - 1.0;
    (0..count).map(move |index| Vec3::from([0, 1, 2].map(|axis| coordinate(3 * index + axis))))
}

pub fn cloud(count: u32) -> Scene {
    let half_side = (count as f32).cbrt() * 0.7;
    let positions = scatter(1, count).map(|point| point * half_side);
    Scene::new("cloud", 2.0, positions.collect())
}

/// Points whose neighbours are equally far away, and exactly at the radius.
fn lattice() -> Scene {
    let mut positions = Vec::new();
    for step in 0..729 {
        // The indices do not follow the positions.
        let cell = step * 100 % 729;
        positions.push(Vec3::from(
            [cell % 9, cell / 9 % 9, cell / 81].map(|i| i as f32 - 4.0),
        ));
    }
    Scene::new("lattice", 1.0, positions)
}

/// Points so nearly equally far away that a fused product and sum would change their order.
fn near_ties() -> Scene {
    let mut positions = vec![Vec3::ZERO];
    positions.extend(scatter(2, 300).map(|point| point.normalize() * 0.7));
    Scene::new("near ties", 0.7, positions)
}

fn clumps() -> Scene {
    let middles = Vec::from_iter(scatter(3, 6));
    let mut positions = Vec::new();
    for (index, offset) in scatter(4, 900).enumerate() {
        let clump = index % middles.len();
        positions.push(middles[clump] * 40.0 + offset * 0.002 * 7f32.powi(clump as i32));
    }
    Scene::new("clumps", 0.5, positions)
}

fn far_outliers() -> Scene {
    let mut positions = cloud(500).positions;
    for (index, direction) in scatter(5, 108).enumerate() {
        positions.push(direction * 10f32.powi(index as i32 % 18 + 1));
    }
    positions.extend([Vec3::splat(MAX_COORDINATE), Vec3::splat(-MAX_COORDINATE)]);
    positions.extend(scatter(6, 50).map(|point| point * 4.0 + Vec3::new(3e6, -3e12, 1e7)));
    Scene::new("far outliers", 2.0, positions)
}

pub fn flat() -> Scene {
    let positions = scatter(7, 700).map(|point| point.with_z(0.0) * 20.0);
    Scene::new("flat", 2.5, positions.collect())
}

fn two_piles() -> Scene {
    let positions = (0..300).map(|index| Vec3::splat((index % 2) as f32));
    Scene::new("two piles", 0.25, positions.collect())
}

/// Two mixed teams, a rare third, absent points, and points that are not valid.
pub fn layered() -> Scene {
    let mut scene = cloud(600);
    let mut layers = Vec::from_iter((0..600).map(|index| Stream(8).bits(index) % 4));
    layers[77] = 4;
    layers[3] = 0;
    scene.positions[3].x = f32::NAN;
    for (index, coordinate) in [(10, f32::NAN), (20, f32::NEG_INFINITY), (599, 2e18)] {
        layers[index] = 1;
        scene.positions[index].y = coordinate;
    }
    scene.name = "layered";
    scene.layers = Some(layers);
    scene
}

pub fn all_scenes() -> Vec<Scene> {
    let mut scenes = vec![
        cloud(1100),
        lattice(),
        near_ties(),
        clumps(),
        far_outliers(),
    ];
    scenes.extend([flat(), two_piles(), layered()]);
    scenes.extend([0, 1, 16, 17, 129].map(cloud));
    scenes
}
