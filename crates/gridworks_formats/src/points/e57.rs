//! E57: every scan, moved by its pose.

use super::Sink;
use crate::Cause;
use e57::{CartesianCoordinate, E57Reader, Error};
use glam::DVec3;
use std::io::{Read, Seek};

pub(super) fn read(source: impl Read + Seek, sink: &mut Sink) -> Result<(), Cause> {
    let mut reader = E57Reader::new(source).map_err(|error| format!("not a whole E57 file: {error}"))?;
    sink.facts.crs = reader.coordinate_metadata().map(|crs| crs.trim().into());
    for (index, scan) in reader.pointclouds().iter().enumerate() {
        let explain = |error| format!("scan {index} is cut off or damaged: {error}");
        let (has_color, has_intensity) = (scan.has_color(), scan.has_intensity());
        let mut points = reader.pointcloud_simple(scan).map_err(explain)?;
        points.intensity_to_color(false);
        let mut empty_packets = 0;
        for point in points {
            // A packet need not complete a point. The library takes that for its own bug, and can go on.
            empty_packets = if matches!(point, Err(Error::Internal { .. })) { empty_packets + 1 } else { 0 };
            if (1..=scan.prototype.len()).contains(&empty_packets) {
                continue;
            }
            let point = point.map_err(explain)?;
            // A scanner also records the directions from which nothing came back.
            let CartesianCoordinate::Valid { x, y, z } = point.cartesian else { continue };
            sink.chunk.positions.push(DVec3::new(x, y, z));
            let color = point.color.map_or([0.0; 3], |color| [color.red, color.green, color.blue]);
            sink.chunk.colors.extend(has_color.then_some(color));
            sink.chunk.intensities.extend(has_intensity.then(|| point.intensity.unwrap_or(0.0)));
            sink.flush_if_full()?;
        }
        // The next scan may have other attributes.
        sink.flush()?;
    }
    Ok(())
}
