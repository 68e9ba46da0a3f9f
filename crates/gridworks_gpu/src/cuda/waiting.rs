//! The part of the CUDA back end that waits: timed runs, reads and large uploads.

#![allow(clippy::disallowed_methods, reason = "this is the half that waits")]

use super::device::CudaDevice;
use super::recorder::CudaRecorder;
use super::send::send;
use super::staging::copy_words;
use super::storage::CudaStorage;
use crate::device::ReadRanges;
use crate::error::GpuError;
use crate::timing::Timing;
use cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;
use cudarc::driver::{CudaEvent, DriverError, result};
use std::time::Instant;

/// Uploads `bytes`, and waits until the driver has done with them.
pub(super) fn write(
    device: &CudaDevice,
    storage: &CudaStorage,
    offset_bytes: u64,
    bytes: &[u8],
) -> Result<(), GpuError> {
    let address = storage.checked_address(offset_bytes, bytes.len() as u64)?;
    let spare = &device.shared.upload_staging;
    if let Some(mut staging) = spare.take(device.context(), bytes.len()) {
        // SAFETY: the range lies in `storage`.
        unsafe { staging.upload(device.stream(), address, bytes) }?;
        spare.give_back(staging);
        return Ok(());
    }

    device.context().bind_to_thread()?;
    // SAFETY: the range lies in `storage`, and `bytes` outlives the wait below.
    unsafe { result::memcpy_htod_async(address, bytes, device.stream().cu_stream()) }?;
    device.stream().synchronize()?;
    Ok(())
}

/// Reads the words of each range. If they are staged, it waits only once.
pub(super) fn read_all(
    device: &CudaDevice,
    ranges: &ReadRanges<CudaDevice>,
) -> Result<Vec<Vec<u32>>, GpuError> {
    let mut word_counts = Vec::with_capacity(ranges.len());
    let mut addresses = Vec::with_capacity(ranges.len());
    for (storage, range) in ranges {
        let bytes = range.end - range.start;
        addresses.push(storage.checked_address(range.start, bytes)?);
        word_counts.push(bytes as usize / size_of::<u32>());
    }
    let total_bytes = word_counts.iter().sum::<usize>() * size_of::<u32>();

    let mut parts = Vec::with_capacity(ranges.len());
    let Some(mut staging) = device
        .shared
        .read_staging
        .take(device.context(), total_bytes)
    else {
        for ((storage, range), word_count) in ranges.iter().zip(word_counts) {
            let mut words = vec![0u32; word_count];
            if word_count > 0 {
                read(
                    device,
                    storage,
                    range.start,
                    bytemuck::cast_slice_mut(&mut words),
                )?;
            }
            parts.push(words);
        }
        return Ok(parts);
    };

    device.context().bind_to_thread()?;
    let mut unused: &mut [u32] = bytemuck::cast_slice_mut(staging.bytes_mut());
    let mut staged_parts = Vec::with_capacity(ranges.len());
    for (address, word_count) in addresses.into_iter().zip(word_counts) {
        let (part, later) = unused.split_at_mut(word_count);
        if word_count > 0 {
            // SAFETY: the range lies in its storage, and `part` is not read before the wait below.
            unsafe { result::memcpy_dtoh_async(part, address, device.stream().cu_stream()) }?;
        }
        staged_parts.push(part);
        unused = later;
    }
    device.stream().synchronize()?;

    for part in staged_parts {
        parts.push(copy_words(part));
    }
    device.shared.read_staging.give_back(staging);
    Ok(parts)
}

pub(super) fn read(
    device: &CudaDevice,
    storage: &CudaStorage,
    offset_bytes: u64,
    bytes: &mut [u8],
) -> Result<(), GpuError> {
    let address = storage.checked_address(offset_bytes, bytes.len() as u64)?;
    device.context().bind_to_thread()?;
    // SAFETY: the range lies in `storage`, and `bytes` outlives the wait below.
    unsafe { result::memcpy_dtoh_async(bytes, address, device.stream().cu_stream()) }?;
    device.stream().synchronize()?;
    Ok(())
}

pub(super) fn run<E: From<GpuError>>(
    device: &CudaDevice,
    record: impl FnOnce(&mut CudaRecorder) -> Result<(), E>,
) -> Result<Timing, E> {
    let start = Instant::now();
    let recorder = CudaRecorder::gather(device, record)?;
    send_and_time(device, &recorder, start).map_err(E::from)
}

/// Sends the launches and waits for them. The wall time counts from `start`.
fn send_and_time(
    device: &CudaDevice,
    recorder: &CudaRecorder,
    start: Instant,
) -> Result<Timing, GpuError> {
    let timed_launches = if device.is_profiling {
        recorder.launches.as_slice()
    } else {
        &[]
    };
    // The start and the end have an event each.
    let event_count = timed_launches.len() + 2;
    let mut events = Vec::with_capacity(event_count);
    for _ in 0..event_count {
        events.push(device.context().new_event(Some(CU_EVENT_DEFAULT))?);
    }

    send(device, recorder, &events)?;
    let gpu_ms = ms_across(device, &events)?;
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;

    let mut launches = Vec::with_capacity(timed_launches.len());
    for (launch, span) in timed_launches.iter().zip(events.windows(2)) {
        launches.push((launch.label, ms_across(device, span)?));
    }
    Ok(Timing {
        gpu_ms: Some(gpu_ms),
        wall_ms,
        launches,
    })
}

/// Waits for the last of `events`, and returns the time from the first to it.
fn ms_across(device: &CudaDevice, events: &[CudaEvent]) -> Result<f64, DriverError> {
    let first = &events[0];
    let last = &events[events.len() - 1];
    last.synchronize()?;

    let elapsed_ms = device.shared.driver.elapsed_ms;
    let mut ms = 0.0;
    // SAFETY: both events are alive, and it writes one float.
    unsafe { elapsed_ms(&mut ms, first.cu_event(), last.cu_event()) }.result()?;
    Ok(ms.into())
}
