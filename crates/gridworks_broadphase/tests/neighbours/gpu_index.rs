//! A scene's index on a device, for tests that wait for each result.

use crate::scenes::Scene;
use glam::Vec3;
use gridworks_broadphase::neighbours::{
    BatchOutput, GpuNeighbours, IndexSettings, NeighbourBatch, NeighbourError, NeighbourSummary,
    Neighbourhoods, PointSlices, QuerySlices,
};
use gridworks_gpu::{Buffer, BufferSlice, Device};

pub struct GpuIndex<D: Device> {
    pub device: D,
    pub index: GpuNeighbours<D>,
}

impl<D: Device> GpuIndex<D> {
    pub fn new(device: &D) -> Self {
        Self {
            device: device.clone(),
            index: GpuNeighbours::new(device).unwrap(),
        }
    }

    pub fn upload<T: bytemuck::Pod>(&self, items: &[T]) -> Buffer<D, T> {
        Buffer::from_slice(&self.device, "test.items", items).unwrap()
    }

    pub fn build(&mut self, scene: &Scene, settings: IndexSettings) {
        let count = scene.positions.len() as u32;
        let positions = self.upload::<Vec3>(&scene.positions);
        let layers = scene.layers.as_ref().map(|layers| self.upload(layers));
        let points = PointSlices {
            positions: BufferSlice::<D>::new(&positions, count),
            layers: layers.as_deref().map(|all| BufferSlice::new(all, count)),
            is_2d: false,
        };
        self.build_from(points, settings).unwrap();
    }

    pub fn build_from(
        &mut self,
        points: PointSlices<D>,
        settings: IndexSettings,
    ) -> Result<(), NeighbourError> {
        let index = &mut self.index;
        self.device
            .run(|recorder| index.record_build(recorder, points, settings))?;
        Ok(())
    }

    /// Runs a batch into buffers for `count` queries, which start with words that no query writes.
    pub fn answer(
        &self,
        batch: NeighbourBatch,
        queries: QuerySlices<D>,
        count: usize,
    ) -> Result<Neighbourhoods, NeighbourError> {
        let place_count = count * batch.k as usize;
        let neighbours = self.upload(&vec![[7u32; 2]; place_count.max(batch.k as usize)]);
        let counts = self.upload(&vec![u32::MAX; count]);
        let output = BatchOutput::<D> {
            neighbours: &neighbours,
            counts: &counts,
        };
        self.device
            .run(|recorder| self.index.record_batch(recorder, batch, queries, output))?;

        let neighbours = bytemuck::cast_vec(neighbours.read(place_count)?);
        Neighbourhoods::from_gpu(batch.k, neighbours, bytemuck::cast_vec(counts.read(count)?))
    }

    pub fn summary(&self) -> NeighbourSummary {
        self.index.summary().read(1).unwrap()[0]
    }
}

/// What the CPU finds for every point of `scene`.
pub fn on_cpu(scene: &Scene, batch: NeighbourBatch) -> Neighbourhoods {
    let mut found = Neighbourhoods::default();
    let index = scene.index();
    index
        .neighbours_of_all(batch, None, |_, _| true, &mut found)
        .unwrap();
    found
}

/// Like `assert_eq`, but it prints only the first query that differs.
pub fn assert_same(found: &Neighbourhoods, expected: &Neighbourhoods, case: &str) {
    assert_eq!(found.len(), expected.len());
    for query in 0..found.len() {
        assert_eq!(found.of(query), expected.of(query), "{case}, query {query}");
        assert_eq!(
            found.count(query),
            expected.count(query),
            "{case}, query {query}"
        );
    }
}
