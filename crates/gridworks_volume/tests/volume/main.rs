//! The tests of `gridworks_volume`, in one binary with a module for each subject.

// The subjects.
mod agreement;
mod blocks;
mod faces;
mod generators;
mod layers;
mod liquids;
mod listing;
mod models;
mod queries;
mod rays;
mod selection;
mod slices;
mod voxelizing;

// What they share.
mod backends;
mod common;
mod landscape;
mod town;
