//! Times kiddo on the `knn` workloads, on the CPU, with the same threads.
//!
//! It is at its best: its immutable tree, built on all threads, and its batch of queries, with the
//! fastest of several sizes of leaf. Its results are left as it returns them. Start at [`measure`].

use crate::measure::PeerMeasurement;
use crate::neighbours::{K, Nearest};
use crate::timer::{Measurement, Timer};
use gridworks_formats::Cause;
use kiddo::{Eytzinger, KdTree, SquaredEuclidean, VecOfArenas};
use serde_json::json;
use std::num::NonZero;

/// kiddo cannot leave a point out, so each finds itself too.
const SOUGHT_COUNT: NonZero<usize> = NonZero::new(K + 1).unwrap();

/// kiddo builds a subtree of fewer points than one of these on one thread.
const BUILD_THRESHOLDS: [usize; 2] = [1024, 4096];

type Tree<const LEAF: usize> = KdTree<f32, u32, Eytzinger, VecOfArenas<f32, u32, 3, LEAF>, 3, LEAF>;

/// Measures kiddo's build and queries on the points of `workload`.
pub(crate) fn measure(workload: &Nearest, runs: u32) -> Result<Vec<PeerMeasurement>, Cause> {
    let mut trials = Vec::new();
    for threshold in BUILD_THRESHOLDS {
        trials.push(time::<32>(workload, threshold, runs)?);
        trials.push(time::<64>(workload, threshold, runs)?);
    }
    let fastest = trials.into_iter().min_by(|a, b| a.ms.total_cmp(&b.ms));
    Ok(Vec::from_iter(
        fastest.map(|trial| PeerMeasurement::new("kiddo", trial)),
    ))
}

/// Its memory is not measured, and is given as 0. Its ties go another way, so it has no checksum.
fn time<const LEAF: usize>(
    workload: &Nearest,
    threshold: usize,
    runs: u32,
) -> Result<Measurement, Cause> {
    let points: &[[f32; 3]] = bytemuck::cast_slice(&workload.points);
    let mut timer = Timer::new(runs);
    let found = timer.on_cpu(|| {
        let builder = Tree::<LEAF>::builder().with_parallel_construction_threshold(threshold);
        let tree = builder.build_from_slice(points);
        let tree = tree.map_err(|error| format!("kiddo: {error:?}"))?;
        let queries = tree.query_batch(points);
        Ok(queries
            .nearest_n::<SquaredEuclidean<f32>>(SOUGHT_COUNT)
            .execute())
    })?;

    let mut squared_sum = 0;
    for (point, neighbours) in found.iter().enumerate() {
        for neighbour in neighbours {
            squared_sum += workload.squared_steps(point, neighbour.item);
        }
    }
    Ok(timer.measurement(0, json!({ "squared_sum": squared_sum })))
}
