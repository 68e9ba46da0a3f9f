//! Runs the benchmark's small workloads, and holds them to answers from SciPy and NumPy.

use serde_json::Value;
use std::process::{Command, Output};

const SMALL_WORKLOADS: [&str; 6] = [
    "cloud-10k",
    "city-256",
    "jump-1080p",
    "terrain-1024",
    "sort-10000",
    "scan-10000",
];

fn run_once(workloads: &[&str], options: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_gridworks_bench"))
        .args(workloads)
        .args(options)
        .args(["--runs", "1", "--json"])
        .output()
        .unwrap()
}

/// The answer of each of the small workloads, in their order.
fn answers(backend: &str, salt: &str) -> Vec<Value> {
    answers_of(&SMALL_WORKLOADS, backend, salt)
}

fn answers_of(workloads: &[&str], backend: &str, salt: &str) -> Vec<Value> {
    let output = run_once(workloads, &["--backend", backend, "--salt", salt]);
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{messages}");

    let mut answers = Vec::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let report: Value = serde_json::from_str(line).unwrap();
        answers.push(report["answer"].clone());
    }
    answers
}

#[test]
fn answers_are_right_and_equal_on_each_back_end() {
    let on_cpu = answers("cpu", "0");
    for backend in gridworks_gpu::testing::backends() {
        assert_eq!(answers(backend.name(), "0"), on_cpu, "{backend}");
    }

    let [cloud, city, jump, terrain, sort, scan] = on_cpu.as_slice() else {
        panic!("expected six answers, and got {on_cpu:?}");
    };
    assert_eq!(cloud["pairs"], 17_115);
    assert_eq!(cloud["product_sum"], 427_534_756_926u64);

    assert_eq!(city["voxels"], 1_270_199);
    assert_eq!(city["id_sum"], 95_388_847);

    assert_eq!(jump["squared_sum"], 654_176_758);
    assert_eq!(jump["squared_max"], 4122);

    assert_eq!(terrain["nodes"], 85);
    let voxel_count = terrain["voxels"].as_u64().unwrap();
    assert!(voxel_count.abs_diff(502_345) <= 50, "{voxel_count}");

    assert_eq!(sort["wrong_pairs"], 0);
    assert_eq!(scan["wrong_sums"], 0);

    let with_another_salt = answers("cpu", "1");
    for (salted, plain) in with_another_salt.iter().zip(&on_cpu) {
        assert_ne!(salted["checksum"], plain["checksum"]);
    }
}

#[test]
fn an_unknown_workload_fails_with_its_name() {
    let output = run_once(&["city-0"], &["--backend", "cpu"]);
    assert!(!output.status.success());

    let error = String::from_utf8_lossy(&output.stderr);
    assert!(
        error.starts_with("error: city-0: no such workload"),
        "{error}"
    );
}

#[test]
fn neighbours_are_right_and_equal_on_each_back_end() {
    let workloads = ["near-100k", "knn-100k"];
    let on_cpu = answers_of(&workloads, "cpu", "0");
    assert_eq!(on_cpu[0]["neighbours"], 1_493_646);
    assert_eq!(on_cpu[0]["product_sum"], 74_713_280_749u64);
    assert_eq!(on_cpu[1]["squared_sum"], 88_958_232_724u64);
    for backend in gridworks_gpu::testing::backends() {
        assert_eq!(
            answers_of(&workloads, backend.name(), "0"),
            on_cpu,
            "{backend}"
        );
    }
}
