//! The benchmark program. `docs/performance.md` gives its method and its figures.
//!
//! ```sh
//! cargo run --release -p gridworks_bench -- cloud-1m terrain-4096 --backend wgpu
//! ```
//!
//! A workload is a generated input and one job to do with it. [`workloads`] finds each by its name,
//! [`timer`] times it, and [`report`] prints its figures with an answer that was computed from its
//! output, so that a fast run can be told from a wrong one.
//!
//! The published figures and answers hold for these inputs only. A change to a generator, even to
//! the order of its arithmetic, makes a different workload.

mod arguments;
mod box_layouts;
mod box_peers;
mod boxes;
mod checksum;
mod details;
mod fields;
mod grid_builds;
mod ground;
mod heap;
mod live;
mod measure;
mod meshes;
mod moving;
mod neighbour_peers;
mod neighbours;
mod points;
mod primitives;
mod ray_peers;
mod ray_setup;
mod rays;
mod report;
mod salt;
mod shapes;
mod survey;
mod terrain;
mod timer;
mod volumes;
mod voxelizing;
mod workloads;

use crate::arguments::Arguments;
use crate::report::Report;
use clap::Parser;
use gridworks_formats::Cause;
use gridworks_gpu::{AnyDevice, Backend, Choice, Device};
use std::process::ExitCode;

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Measures and prints each workload in turn, and stops at the first that fails.
fn run(arguments: &Arguments) -> Result<(), Cause> {
    let device = open_device(arguments)?;
    let backend = match &device {
        Some(device) => device.backend(),
        None => Backend::Cpu,
    };
    let adapter = match &device {
        Some(device) => device.name(),
        None => format!("{} threads", rayon::current_num_threads()),
    };

    for name in &arguments.workloads {
        heap::set_baseline();
        let measurement = workloads::measure(name, arguments, device.as_ref())
            .map_err(|error| format!("{name}: {error}"))?;
        let report = Report {
            workload: name,
            backend,
            adapter: &adapter,
            measurement,
        };
        report.print(arguments.json);

        if arguments.peers {
            for peer in workloads::measure_peers(name, arguments)? {
                let report = Report {
                    workload: name,
                    backend: Backend::Cpu,
                    adapter: peer.name,
                    measurement: peer.measurement,
                };
                report.print(arguments.json);
            }
        }
    }
    Ok(())
}

/// Opens the device that `--backend` and `--card` choose. `None` stands for the CPU.
fn open_device(arguments: &Arguments) -> Result<Option<AnyDevice>, Cause> {
    let choice = Choice {
        backend: arguments.backend,
        card: arguments.card,
    };
    let opened = choice.open()?;
    if let Some(notice) = &opened.notice {
        eprintln!("note: {notice}");
    }

    match opened.device {
        Some(device) if arguments.profile => Ok(Some(device.profiling())),
        device => Ok(device),
    }
}
