//! `gridworks bake` on each back end, and on those that are not there.

use gridworks_gpu::testing;
use std::process::Command;

/// The baked bytes if there are any, and standard error.
fn bake(options: &[&str]) -> (Option<Vec<u8>>, String) {
    let folder = tempfile::tempdir().unwrap();
    let lines = (0..70_000).map(|i| format!("{} {} {} {} 90 {}\n", i % 300, i / 300, i % 7, i % 256, i % 251));
    std::fs::write(folder.path().join("in.xyz"), lines.collect::<String>()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridworks"));
    let result = command.current_dir(&folder).args(["bake", "in.xyz", "out.vlod"]).args(options).output().unwrap();
    let bytes = std::fs::read(folder.path().join("out.vlod")).ok();
    assert_eq!(result.status.code(), Some(bytes.is_none().into()));
    (bytes, String::from_utf8(result.stderr).unwrap())
}

#[test]
fn a_cloud_bakes_to_the_same_bytes_whatever_is_chosen() {
    let expected = bake(&[]).0.unwrap();
    for backend in testing::backends() {
        let (bytes, messages) = bake(&["--backend", backend.name(), "--card", "0"]);
        assert!(bytes.as_ref() == Some(&expected), "{backend}: {messages}");
    }
    let (bytes, messages) = bake(&["--backend", "auto", "--card", "999"]);
    assert!(bytes == Some(expected));
    assert_eq!(messages.lines().filter(|line| line.starts_with("note: running on the CPU, because")).count(), 1);
}

#[test]
fn a_request_that_cannot_be_met_is_an_error_and_writes_nothing() {
    for (backend, cause) in [("cuda", "no CUDA device"), ("wgpu", "there is no card 999"), ("cpu", "--card needs")] {
        let (bytes, messages) = bake(&["--backend", backend, "--card", "999"]);
        assert!(bytes.is_none() && messages.contains(cause), "{messages}");
    }
}
