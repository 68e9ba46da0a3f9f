//! Benchmarks that need the engine. `docs/performance.md` gives their method and their figures.

mod apps;
mod entities;
mod idle;
mod nearest;
mod physics;
mod random;
mod rays;
mod timing;

use bevy::prelude::*;
use clap::Parser;
use physics::Scenario;

#[derive(Parser)]
struct Arguments {
    /// idle-N, entities-N, nearest-N, avian-gas-N or avian-pile-N, for N bodies, or rays:FILE for a
    /// glTF file.
    #[arg(default_values = ["entities-100000", "avian-gas-50000"])]
    workloads: Vec<String>,
    /// `cargo bench` passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), String> {
    for name in Arguments::parse().workloads {
        measure(&name)?;
    }
    Ok(())
}

/// Runs the workload `name`, and prints its figures.
fn measure(name: &str) -> Result<(), String> {
    if let Some(path) = name.strip_prefix("rays:") {
        return rays::measure(path);
    }
    match split_body_count(name) {
        Some(("idle", count)) => idle::measure(count).map_err(|error| error.to_string())?,
        Some(("entities", count)) => entities::measure(count)?,
        Some(("nearest", count)) => nearest::measure(count).map_err(|error| error.to_string())?,
        Some(("avian-gas", count)) => physics::measure(name, Scenario::Gas, count),
        Some(("avian-pile", count)) => physics::measure(name, Scenario::Pile, count),
        _ => return Err(format!("{name}: no such workload; --help lists them")),
    }
    Ok(())
}

/// Splits a name such as `avian-gas-500` into `avian-gas` and 500.
fn split_body_count(name: &str) -> Option<(&str, u32)> {
    let (kind, count) = name.rsplit_once('-')?;
    let count = count.parse().ok()?;
    Some((kind, count))
}
