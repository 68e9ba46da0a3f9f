//! `gridworks info`.

use gridworks_bake::raygrid;
use gridworks_core::{Bounds, TriangleMesh};
use gridworks_formats::{Cause, File, Kind};
use serde_json::{Value, json};
use std::path::Path;

/// Names and values, in the order in which they are printed.
pub type Facts = Vec<(&'static str, Value)>;

pub fn describe(path: &Path) -> Result<Facts, Cause> {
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
        Kind::Points => {
            let cloud = file.points()?;
            let mut facts = extent_facts("points", cloud.positions.len(), cloud.bounds());
            facts.push(("has_color", json!(!cloud.colors.is_empty())));
            facts
        }
        Kind::Mesh => mesh_facts(&file.mesh_from_disk()?.mesh),
        Kind::Map => {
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

fn mesh_facts(mesh: &TriangleMesh) -> Facts {
    extent_facts("mesh", mesh.indices().len(), mesh.bounds())
}

fn extent_facts(kind: &str, count: usize, bounds: Option<Bounds>) -> Facts {
    let [min, max] = [bounds.map(|bounds| bounds.min.to_array()), bounds.map(|bounds| bounds.max.to_array())];
    vec![("kind", json!(kind)), ("count", json!(count)), ("min", json!(min)), ("max", json!(max))]
}

pub fn render(facts: &Facts, as_json: bool) -> String {
    if as_json {
        return Value::from_iter(facts.iter().cloned()).to_string();
    }
    let line = |(name, value): &(&str, Value)| {
        format!("{name:<11} {}", value.as_str().map_or(value.to_string(), String::from))
    };
    facts.iter().map(line).collect::<Vec<_>>().join("\n")
}
