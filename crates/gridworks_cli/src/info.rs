//! `gridworks info`.

use crate::bake::grid_input;
use crate::clouds::Reading;
use crate::has_extension;
use gridworks_bake::cloud::{survey, vlod::Header};
use gridworks_bake::raygrid;
use gridworks_core::{Bounds, TriangleMesh};
use gridworks_formats::{Cause, File, FileError, Kind};
use gridworks_lod::CloudFacts;
use serde_json::{Value, json};
use std::path::Path;

/// Names and values, in the order in which they are printed.
pub type Facts = Vec<(&'static str, Value)>;

pub fn describe(path: &Path, reading: &Reading) -> Result<Facts, Cause> {
    if has_extension(path, "vlod") {
        return Ok(baked_cloud_facts(path).map_err(|cause| FileError::new(path, cause))?);
    }
    if has_extension(path, "raygrid.ron") {
        return Ok(mesh_facts(&grid_input(&File::open(path)?)?.0));
    }
    if path.is_dir() || has_extension(path, "ron") || Kind::of(path) == Some(Kind::Points) {
        let found = reading.with_tiles(&[path.to_owned()], |tiles, _| survey(tiles, usize::MAX, &|_, _, _| {}))?;
        return Ok(cloud_facts(found.count, &found.facts));
    }
    let file = File::open(path)?;
    if file.extension() == "raygrid" {
        let grid = raygrid::read(&file)?;
        let (mut facts, parts) = (mesh_facts(grid.mesh()), grid.parts());
        facts.extend([
            ("cells", json!(parts.cells.len())),
            ("references", json!(parts.references.len())),
            ("voxels", json!(parts.layout.voxel_counts().to_array())),
            ("grid_bytes", json!(parts.bytes())),
        ]);
        return Ok(facts);
    }
    Ok(match file.kind()? {
        Kind::Mesh => mesh_facts(&file.mesh_from_disk()?.mesh),
        _ => {
            let map = file.map()?;
            let samples = || map.samples().iter().filter(|sample| !sample.is_nan()).map(|&sample| f64::from(sample));
            vec![
                ("kind", json!("map")),
                ("width", json!(map.size()[0])),
                ("height", json!(map.size()[1])),
                ("min", json!(samples().reduce(f64::min))),
                ("max", json!(samples().reduce(f64::max))),
                ("sum", json!(samples().sum::<f64>())),
            ]
        }
    })
}

fn baked_cloud_facts(path: &Path) -> Result<Facts, Cause> {
    let header = Header::read(std::fs::File::open(path)?)?;
    let mut facts = cloud_facts(header.root.point_count, &header.facts);
    facts.extend([
        ("up", json!(header.facts.up)),
        ("unit", json!(header.facts.unit)),
        ("nodes", json!(header.node_count)),
        ("voxels", json!(header.voxel_count)),
    ]);
    Ok(facts)
}

fn cloud_facts(count: u64, CloudFacts { bounds, has_color, has_intensity, crs, .. }: &CloudFacts) -> Facts {
    let mut facts = extent_facts("points", count, *bounds);
    facts.extend([("has_color", json!(has_color)), ("has_intensity", json!(has_intensity)), ("crs", json!(crs))]);
    facts
}

fn mesh_facts(mesh: &TriangleMesh) -> Facts {
    extent_facts("mesh", mesh.indices().len() as u64, mesh.bounds())
}

fn extent_facts(kind: &str, count: u64, bounds: Option<Bounds>) -> Facts {
    let [min, max] = [bounds.map(|bounds| bounds.min.to_array()), bounds.map(|bounds| bounds.max.to_array())];
    vec![("kind", json!(kind)), ("count", json!(count)), ("min", json!(min)), ("max", json!(max))]
}

pub fn render(facts: &Facts, as_json: bool) -> String {
    if as_json {
        return Value::from_iter(facts.iter().cloned()).to_string();
    }
    let line = |(name, value): &(&str, Value)| {
        format!("{name:<13} {}", value.as_str().map_or(value.to_string(), String::from))
    };
    facts.iter().map(line).collect::<Vec<_>>().join("\n")
}
