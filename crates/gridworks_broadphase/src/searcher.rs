//! A search that is done when it returns, on the CPU or on a GPU that it opens for itself.
//!
//! A [`Chooser`] decides which of the two does each step. Start at [`Searcher::find_pairs`].

use crate::bodies::Bodies;
use crate::changes::{Changes, Dirty};
use crate::cpu::index::Index;
use crate::error::BroadphaseError;
use crate::gpu_bodies::GpuBodies;
use crate::passes::GpuBroadphase;
use crate::readback::finish_sorting;
use crate::results::{Found, Listing};
use gridworks_gpu::{AnyDevice, Choice, Chooser, Device, Fallback, Place};
use std::cell::{Cell, RefCell};

/// Finds pairs within one step of a game or a simulation, and keeps its memory for the next.
pub struct Searcher {
    index: Index,
    chooser: Chooser<GpuSearcher, BroadphaseError>,
    /// How many searches there have been, which is the number of the last.
    step_count: u64,
    used_gpu: bool,
}

impl Default for Searcher {
    fn default() -> Self {
        Self {
            index: Index::default(),
            chooser: Chooser::new(GpuSearcher::new),
            step_count: 0,
            used_gpu: false,
        }
    }
}

impl Searcher {
    /// Sets the back end and the card.
    ///
    /// A change drops the GPU's buffers and the measurements; the same choice costs nothing.
    pub fn choose(&mut self, choice: Choice) {
        self.chooser.choose(choice);
    }

    /// Why the CPU or another device has had to stand in since the last call, if one has.
    pub fn take_fallback(&mut self) -> Fallback {
        self.chooser.take_fallback()
    }

    /// Lists every pair, in no fixed order.
    ///
    /// `dirty` says what has changed since the last search, if that is known. Work that is too
    /// large or too crowded for the GPU goes to the CPU.
    ///
    /// # Errors
    /// If there are too many boxes, or more pairs than `max_pairs`, or a back end that was asked
    /// for by name has no device.
    pub fn find_pairs(
        &mut self,
        bodies: &Bodies,
        dirty: Option<&Dirty>,
        place: Place,
        max_pairs: u32,
    ) -> Result<Found, BroadphaseError> {
        self.search(bodies, dirty, place, max_pairs)
    }

    /// Lists the pairs in order and in little memory, with the same result on every back end. Past
    /// `max_pairs`, those between the most crowded bodies are left out.
    ///
    /// `dirty` says what has changed since the last search, if that is known. Work that is too
    /// large or too crowded for the GPU goes to the CPU.
    ///
    /// # Errors
    /// If there are too many boxes, or a back end that was asked for by name has no device.
    pub fn list_pairs(
        &mut self,
        bodies: &Bodies,
        dirty: Option<&Dirty>,
        place: Place,
        max_pairs: u32,
    ) -> Result<Listing, BroadphaseError> {
        self.search(bodies, dirty, place, max_pairs)
    }

    fn search<T: SearchResult>(
        &mut self,
        bodies: &Bodies,
        dirty: Option<&Dirty>,
        place: Place,
        max_pairs: u32,
    ) -> Result<T, BroadphaseError> {
        self.step_count += 1;
        let step = Step {
            number: self.step_count,
            bodies,
            dirty,
            max_pairs,
            index: RefCell::new(&mut self.index),
            used_cpu: Cell::new(false),
        };
        let result = self
            .chooser
            .run(place, |gpu| step.run_on_gpu(gpu), || step.run_on_cpu());
        self.used_gpu = self.chooser.used_gpu() && !step.used_cpu.get();
        result
    }

    /// Whether the last search's result came from the GPU.
    pub fn used_gpu(&self) -> bool {
        self.used_gpu
    }

    /// The bytes of GPU buffers that the searcher holds.
    pub fn gpu_bytes(&self) -> u64 {
        match self.chooser.job() {
            Some(gpu) => gpu.device.memory().held_bytes(),
            None => 0,
        }
    }
}

/// A form of the result: converted from what a GPU has found, or taken from an index on the CPU.
trait SearchResult: Sized {
    fn from_readback(found: Found, bodies: &Bodies) -> Self;

    fn from_index(index: &Index, bodies: &Bodies, max_pairs: u32) -> Result<Self, BroadphaseError>;
}

impl SearchResult for Found {
    fn from_readback(mut found: Found, bodies: &Bodies) -> Self {
        found.keep_touching(bodies);
        found
    }

    fn from_index(index: &Index, bodies: &Bodies, max_pairs: u32) -> Result<Self, BroadphaseError> {
        index.find_pairs(bodies, max_pairs)
    }
}

impl SearchResult for Listing {
    fn from_readback(mut found: Found, bodies: &Bodies) -> Self {
        found.pairs = finish_sorting(found.pairs);
        found.keep_touching(bodies);
        Self::from_ascending(found)
    }

    fn from_index(index: &Index, bodies: &Bodies, max_pairs: u32) -> Result<Self, BroadphaseError> {
        Ok(index.list_pairs(bodies, max_pairs))
    }
}

/// One search. The chooser holds both ways to run it at once, and either may end on the CPU, so
/// what they change is in cells.
struct Step<'a> {
    number: u64,
    bodies: &'a Bodies,
    dirty: Option<&'a Dirty>,
    max_pairs: u32,
    index: RefCell<&'a mut Index>,
    used_cpu: Cell<bool>,
}

impl Step<'_> {
    fn run_on_cpu<T: SearchResult>(&self) -> Result<T, BroadphaseError> {
        self.used_cpu.set(true);
        let mut index = self.index.borrow_mut();
        index.build(self.bodies)?;
        T::from_index(&index, self.bodies, self.max_pairs)
    }

    fn run_on_gpu<T: SearchResult>(&self, gpu: &mut GpuSearcher) -> Result<T, BroadphaseError> {
        match gpu.find_pairs(self) {
            Ok(found) => Ok(T::from_readback(found, self.bodies)),
            // The CPU takes over here, so that the chooser sees what such a step costs in all.
            Err(BroadphaseError::TooManyPairs { .. } | BroadphaseError::TooCrowded) => {
                self.run_on_cpu()
            }
            Err(error) => Err(error),
        }
    }
}

/// What a [`Searcher`] keeps on its GPU.
struct GpuSearcher {
    device: AnyDevice,
    broadphase: GpuBroadphase<AnyDevice>,
    bodies: GpuBodies<AnyDevice>,
    /// The step whose bodies `bodies` holds. It is `None` after a search that failed.
    uploaded_step: Option<u64>,
}

impl GpuSearcher {
    fn new(device: &AnyDevice) -> Result<Self, BroadphaseError> {
        Ok(Self {
            device: device.clone(),
            broadphase: GpuBroadphase::new(device)?,
            bodies: GpuBodies::new(device, &Bodies::default())?,
            uploaded_step: None,
        })
    }

    fn find_pairs(&mut self, step: &Step) -> Result<Found, BroadphaseError> {
        let holds_previous_step = self.uploaded_step == Some(step.number - 1);
        self.uploaded_step = None;

        let mut changes = None;
        if holds_previous_step && let Some(dirty) = step.dirty {
            if dirty.has_all_boxes {
                self.bodies.upload_boxes(&step.bodies.boxes)?;
            }
            changes = Some(Changes::of_listed(step.bodies, dirty));
        } else {
            self.bodies.upload(step.bodies)?;
        }

        loop {
            // Only the first try applies the changes.
            let unapplied = changes.take();
            let found = self
                .broadphase
                .search_once(&mut self.bodies, unapplied, step.max_pairs)?;
            if let Some(found) = found {
                self.uploaded_step = Some(step.number);
                return Ok(found);
            }
        }
    }
}
